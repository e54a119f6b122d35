from paritree.text import printable as printable
