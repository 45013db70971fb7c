"""Language detection from the declaration and the text."""

import pytest

from tests.extract.fixed_scores import build_fixed_document


@pytest.mark.parametrize(
    ("declared", "text", "expected"),
    [
        (
            "en",
            "Der Kran wurde am Montag mit einem Schiff zu dem Museum gebracht, und er soll dort auch bleiben.",
            "de",
        ),
        ("", "La grue a été transportée par bateau dans le jardin du musée, où elle va rester pour toujours.", "fr"),
        ("en-US", "Кран перевезли на барже в музей, и он останется там навсегда.", "ru"),
        ("ru", "Кран перевезли до музею, і він буде там, але це ще не все, що вони від нього хочуть.", "uk"),
        ("en", "港口的最后一台蒸汽起重机被运到了博物馆。", "zh"),
        ("zh", "港の最後の蒸気クレーンが博物館に運ばれました。", "ja"),
        ("", "این جرثقیل را با قایق به موزه بردند و برای همیشه در آن خواهد ماند.", "fa"),
        ("nb-NO", "Kranen er flyttet til museet, og den skal stå der i mange år.", "no"),
        ("gl", "O guindastre foi levado en barco para o museo da vila, onde vai quedar para sempre.", "gl"),
        ("pt_BR", "2024", "pt"),
        ("", "2024", None),
    ],
)
def test_detected_language_overrides_incorrect_declaration(declared, text, expected):
    assert build_fixed_document(f'<html lang="{declared}"><p>{text}</p>').language == expected
