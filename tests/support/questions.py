"""Required questions for tests."""

import wave

QUESTIONS = """\
[questions.age]
text = "How old are you?"
minimum = 0
maximum = 120
eligible = { minimum = 18 }

[questions.native]
text = "What is your first language?"
options = ["English", "Spanish"]
eligible = ["English"]

[questions.sound]
text = "Type the word that you hear."
audio = "clip.wav"
eligible = ["walrus", "a walrus"]

[questions.town]
text = "Where do you live?"
required = true

[questions.years]
text = "Years at school"
maximum = 30
"""
REPLIES = {"age": "30,5", "native": "English", "sound": " Walrus. ", "town": "Leeds"}


def write_clip(directory):
    """Write the half second of silence that `QUESTIONS` names."""
    with wave.open(str(directory / "clip.wav"), "wb") as clip:
        clip.setparams((1, 2, 8000, 0, "NONE", ""))
        clip.writeframes(bytes(8000))
