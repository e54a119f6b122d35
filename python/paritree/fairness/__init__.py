"""Groups, the rules that compare them, their rates, and the recount of every tree."""
