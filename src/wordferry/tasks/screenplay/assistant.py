"""Ideas, plots and scenes from a language model, whose search is held to their forms."""

import re
import warnings
from collections import Counter

from wordferry.core.errors import InputError, SettingsError, WordferryWarning
from wordferry.tasks.generate.generator import Generator, Options
from wordferry.tasks.screenplay import forms
from wordferry.tasks.screenplay.scenes import Scene, fountain, tagged, untagged

_MOST_TOKENS = 20_000  # more than any form allows
_CONTEXT_SHARE = 0.4  # of the model's window, for the end of a script
_MOST_CONTEXT = 600  # tokens


class Screenwriter:
    """`seed` and `temperature` are those of `Generator.generate`."""

    def __init__(self, model: Generator, seed: int | None = None, temperature: float | None = None) -> None:
        self._model = model
        self._options: Options = {"seed": seed, "temperature": 0.7 if temperature is None else temperature}

    def ideas(self, storyline: str, n: int = 3) -> list[str]:
        """Several short stories that the storyline might become."""
        return self._write(forms.ask_idea(_line(storyline)), forms.IDEA_EXAMPLE, forms.IDEA_FORM, n)

    def plot(self, storyline: str) -> dict[str, str]:
        """The acts "one", "two-a", "two-b" and "three"."""
        return forms.acts_of(self._write(forms.ask_plot(_line(storyline)), forms.PLOT_EXAMPLE, forms.PLOT_FORM)[0])

    def first_scene(self, storyline: str) -> str:
        """In Fountain."""
        return self._scene(forms.ask_scene(_line(storyline)), forms.SCENE_EXAMPLE, forms.scene_form(), is_new=True)

    def next_scene(self, script: str) -> str:
        """Both in Fountain. The model reads the end of the script, and only its characters speak."""
        from wordferry.core.extras import needs

        with needs("screenplain", "Reading Fountain"):
            from wordferry.tasks.screenplay.reading import read_scenes

        if not (elements := [element for scene in read_scenes(script) for element in scene]):
            raise InputError("The script has no action or dialogue. For a first scene, use `screenplay scene`.")
        names = Counter(re.sub(r"\s*\(.*|[<>]", "", text) for kind, text in elements if kind == "character")
        form = forms.scene_form([name for name, _ in names.most_common(50) if name] if len(names) > 1 else ())
        return self._scene(forms.ask_next(self._ending(elements)), forms.NEXT_EXAMPLE, form)

    def _ending(self, elements: Scene) -> str:
        room, first = min(_CONTEXT_SHARE * self._model.config.model.max_length, _MOST_CONTEXT), len(elements)
        while first and (room := room - len(self._model.codec.encode(tagged(elements[first - 1 : first])))) > 0:
            first -= 1
        first += first < len(elements) - 1 and elements[first].kind == "dialogue"
        return tagged(elements[first:] or [elements[-1]._replace(text=elements[-1].text[-_MOST_CONTEXT // 4 :])])

    def _scene(self, prompt: str, example: tuple[str, str], form: str, is_new: bool = False) -> str:
        if len(scene := untagged(self._write(prompt, example, form)[0])) < 2:
            raise SettingsError("The model's window is too short for a scene. Use a model with a longer one.")
        return fountain(x._replace(text=x.text.upper()) if x.kind == "character" and is_new else x for x in scene)

    def _write(self, prompt: str, example: tuple[str, str], form: str, n: int = 1) -> list[str]:
        config = self._model.config
        knows_forms = bool(config.training) and bool(config.generation.chat or config.generation.separator)
        options: Options = {"pattern": form, "max_tokens": _MOST_TOKENS, "top_p": 0.9}
        options["examples"] = None if knows_forms else [example]
        with warnings.catch_warnings(action="ignore", category=WordferryWarning):
            (found,) = self._model.samples([prompt], n, **options | self._options)
        if any(x.ending == "stuck" and not x.text for x in found):
            raise SettingsError("This model cannot spell the tags. Use one without an encoder, such as GPT-2.")
        if any(x.ending not in ("end", "stop") for x in found):
            warnings.warn("The model ran out of room, so the text ends early.", WordferryWarning, stacklevel=3)
        return [x.text for x in found]


def _line(storyline: str) -> str:
    if not storyline.strip():
        raise InputError("The storyline is empty. Give a sentence, such as: A cook inherits a haunted ship.")
    return " ".join(storyline.split())
