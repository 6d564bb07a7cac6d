"""Every hand, numbered; the passes forward and back over them; and showdowns at two players."""
