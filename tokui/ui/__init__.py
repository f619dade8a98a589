"""The explorer is a Textual app over one `TrainerModel`."""

import os

from tokui.widths import give_vowel_signs_a_cell

# Textual reads this on import. With the kitty protocol on, an input method's longer phrases arrive as garbage.
os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
give_vowel_signs_a_cell()
