"""The modules that the pickles of version 0.1.0 name. Nothing else imports this one."""

import sys

from paritree.auditing import proxies, result

sys.modules.update({f"{__name__}.audit_result": result, f"{__name__}.proxies": proxies})
