"""English function words. Negations are not among them, since they decide sentiment."""

_WORDS = """
a about above across after again against all almost along also although am among an and another
any anyone anything are around as at be because been before behind being below beside between
both but by can could did do does doing done down during each either else even ever every
everyone everything few for from further had has have having he he'd he'll he's her here here's
hers herself him himself his how however i i'd i'll i'm i've if in inside into is it it'll it's
its itself just let's many may me might mine more most much must my myself now of off on once one
only onto or other others our ours ourselves out over own per quite rather same shall she she'd
she'll she's should since so some someone something such than that that's the their theirs them
themselves then there there's these they they'd they'll they're they've this those though through
thus to too toward towards under until up upon us very via was we we'd we'll we're we've were
what what's whatever when where whether which while who who's whom whose why will with within
would yet you you'd you'll you're you've your yours yourself yourselves
"""
ENGLISH = frozenset(_WORDS.split())
