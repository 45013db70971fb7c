"""Bylines in each language and position, next to credits for other roles, with the shipped models."""

import pytest

from tests.extract.authors.pages import build_article_json_ld, extract_author_names

# (language, byline, expected names, credit for another role)
BYLINES = [
    ("en", "By Maren Holloway and Tunde Okafor-Reyes", ["Maren Holloway", "Tunde Okafor-Reyes"], "Edited by Ian Pell"),
    ("de", "Von Wiebke Tannhäuser und Jost Brammer", ["Wiebke Tannhäuser", "Jost Brammer"], "Foto: Udo Krell"),
    ("fr", "Par Maëlle Courtial, correspondante à Brest", ["Maëlle Courtial"], "Traduit par Yves Loriot"),
    ("es", "Por Nerea Olabarri Sanz y Iago Pazos", ["Nerea Olabarri Sanz", "Iago Pazos"], "Fotografía de Blas Rey"),
    ("pt", "Por Inês Carvalhal dos Reis", ["Inês Carvalhal dos Reis"], "Edição: Rui Baltazar"),
    ("it", "di Ottavia Bellandi e Nino De Santis", ["Ottavia Bellandi", "Nino De Santis"], "Foto di Ugo Ferri"),
    ("nl", "Door onze verslaggever Sjoerd van der Wielen", ["Sjoerd van der Wielen"], "Beeld: Roos Kamphuis"),
    ("sv", "Text: Tuva Lindhagen och Måns Ekeroth", ["Tuva Lindhagen", "Måns Ekeroth"], "Foto: Nils Åkerman"),
    ("da", "Af Signe Bækgaard", ["Signe Bækgaard"], "Oversat af Troels Munk"),
    ("no", "Av Sindre Haugsvær og Åse Nygård", ["Sindre Haugsvær", "Åse Nygård"], "Foto: Terje Moen"),
    ("fi", "Teksti: Aino Kuusela-Harju", ["Aino Kuusela-Harju"], "Kuva: Veikko Rantala"),
    ("is", "Hrefna Sæmundsdóttir skrifar", ["Hrefna Sæmundsdóttir"], "Mynd: Egill Þórsson"),
    ("pl", "Autorka: Jagoda Wróblewska", ["Jagoda Wróblewska"], "Fot. Leszek Gołąb"),
    ("ru", "Текст: Ульяна Корнеева, Глеб Сухоруков", ["Ульяна Корнеева", "Глеб Сухоруков"], "Фото: Пётр Зимин"),
    ("tr", "Haber: Özlem Karabulut", ["Özlem Karabulut"], "Editör: Cenk Yalçın"),
    ("ar", "بقلم: ليلى الحوراني وسامر العتيبي", ["ليلى الحوراني", "سامر العتيبي"], "تصوير: فادي منصور"),
    ("th", "ผู้เขียน: ธนกฤต แสงอรุณ", ["ธนกฤต แสงอรุณ"], "ภาพ: วีระพล ศรีสุข"),
    ("hi", "लेखक: नंदिनी त्रिवेदी", ["नंदिनी त्रिवेदी"], "फोटो: रोहन मेहरा"),
    ("zh", "本报记者 罗晓棠 通讯员 蒋一帆", ["罗晓棠", "蒋一帆"], "责任编辑：孟庆禾"),
    ("ja", "取材・文＝早瀬 真帆", ["早瀬 真帆"], "撮影：黒田健吾"),
    ("ko", "한서율 기자 seoyul@quaypost.example", ["한서율"], "사진=오태민 기자"),
]
parametrize_languages = pytest.mark.parametrize(
    ("language", "byline", "expected", "other"), BYLINES, ids=lambda v: v[:2]
)


@parametrize_languages
def test_byline_below_headline_is_extracted(language, byline, expected, other):
    assert extract_author_names(language, top=f"<div>{byline}</div>", bottom=f"<div>{other}</div>") == expected


@parametrize_languages
def test_byline_below_text_is_extracted(language, byline, expected, other):
    assert extract_author_names(language, top=f"<div>{other}</div>", bottom=f"<p>{byline}</p>") == expected


@parametrize_languages
def test_other_role_credit_yields_no_author(language, byline, expected, other):
    assert extract_author_names(language, top=f'<div class="credit">{other}</div>') == []


@pytest.mark.parametrize(
    ("language", "opening", "ending", "expected"),
    [
        ("zh", "本报讯（记者 罗晓棠 蒋一帆）", "", ["罗晓棠", "蒋一帆"]),
        ("zh", "新华社青岛5月14日电（记者欧阳岚）", "", ["欧阳岚"]),
        ("zh", "〔記者賴映潔／基隆報導〕", "", ["賴映潔"]),
        ("zh", "", "（记者 罗晓棠）", ["罗晓棠"]),
        ("zh", "", "（文/秦沐）", ["秦沐"]),
        ("zh", "", "（编辑：孟庆禾）", []),
        ("ja", "【釜山＝早瀬真帆】", "", ["早瀬真帆"]),
        ("ja", "", "（森川悠介）", ["森川悠介"]),
        ("ja", "", "（早瀬真琴）", ["早瀬真琴"]),
        ("ja", "", "（写真は昨年）", []),
        ("en", "LEEDS, England (AP) — ", "", ["AP"]),
        ("en", "", " — Maren Holloway", ["Maren Holloway"]),
        ("ko", "(부산=항구뉴스) 한서율 기자 = ", "", ["한서율"]),
        ("ko", "", " 한서율 기자", ["한서율"]),
        ("en", "By Maren Holloway — ", "", ["Maren Holloway"]),
        ("en", "", " (Reporting by Maren Holloway; Editing by Ian Pell)", ["Maren Holloway"]),
        (
            "en",
            "",
            " (Reporting by Maren Holloway in Leeds and Tunde Okafor in Lagos; Editing by Ian Pell and Sue Marsh)",
            ["Maren Holloway", "Tunde Okafor"],
        ),
        ("en", "", " It will hold, said harbour master Colin Draycott.", []),
        ("de", "", " (Wiebke Tannhäuser, 14.5.2024)", ["Wiebke Tannhäuser"]),
        ("ru", "МУРМАНСК, 14 мая — РИА Новости, Ульяна Корнеева. ", "", ["Ульяна Корнеева"]),
        ("de", "Nordau (dpa) – ", "", ["dpa"]),
        ("es", "Madrid, 4 mar (EFE).- ", "", ["EFE"]),
        ("ar", "كتب سامر العتيبي: ", "", ["سامر العتيبي"]),
    ],
)
def test_byline_in_first_or_last_sentence_is_extracted(language, opening, ending, expected):
    assert extract_author_names(language, opening=opening, ending=ending) == expected


@parametrize_languages
def test_sidebar_byline_is_extracted(language, byline, expected, other):
    assert extract_author_names(language, side=f"<div><p>{byline}</p></div>") == expected


@pytest.mark.parametrize(
    ("language", "line", "expected"),
    [
        ("es", "Aitana Berrocal y Unai Goikoetxea", ["Aitana Berrocal", "Unai Goikoetxea"]),
        ("pt", "Iara Monteverde e Caio Prates", ["Iara Monteverde", "Caio Prates"]),
        ("en", "Zephyrine Quillfeather", ["Zephyrine Quillfeather"]),
        ("tr", "Sevda KIRATLI - Tarık Emre ÖZBAY / SİNOP", ["Sevda KIRATLI", "Tarık Emre ÖZBAY"]),
        ("en", "Maren Holloway - Tunde Okafor", ["Maren Holloway", "Tunde Okafor"]),
        ("ar", "أسيوط - هاني عبد الجواد", ["هاني عبد الجواد"]),
        ("ar", "الرياض ـ نوف السبيعي", ["نوف السبيعي"]),
        ("ja", "マイケル・ブラウン", ["マイケル・ブラウン"]),
        ("de", "Notburga Kranzlmüller", ["Notburga Kranzlmüller"]),
    ],
)
def test_unlabeled_names_are_extracted(language, line, expected):
    assert extract_author_names(language, top=f"<p>{line}</p>") == expected


@pytest.mark.parametrize(
    ("language", "byline", "expected"),
    [
        ("zh", "作者：阿依古丽·买买提", ["阿依古丽·买买提"]),
        ("zh", "文/约翰·史密斯 王海", ["约翰·史密斯", "王海"]),
        ("es", "Por Reuters y AFP", ["Reuters", "AFP"]),
        ("ko", "한서율ㆍ오태민 기자", ["한서율", "오태민"]),
        ("ko", "한서율 오태민 기자", ["한서율", "오태민"]),
        ("ar", "كتبت ـ رغد المصباحي", ["رغد المصباحي"]),
        ("ru", "Автор: Ульяна Корнеева (Ulyana Korneeva)", ["Ульяна Корнеева"]),
        ("ja", "文＝マイケル・ペン", ["マイケル・ペン"]),
        ("ar", "بقلم رغد المصباحي ونزار بن يوسف", ["رغد المصباحي", "نزار بن يوسف"]),
    ],
)
def test_names_are_split_only_at_name_boundaries(language, byline, expected):
    assert extract_author_names(language, top=f"<p>{byline}</p>") == expected


@pytest.mark.parametrize(
    ("language", "credit", "expected"),
    [
        ("tr", '<span class="source">DHA</span>', "DHA"),
        ("tr", "Kaynak: İHA", "İHA"),
        ("ar", "المصدر: رويترز", "رويترز"),
        ("es", "EFE", "EFE"),
        ("pl", "Źródło: PAP", "PAP"),
    ],
)
def test_credited_agency_replaces_declared_publisher(language, credit, expected):
    head = build_article_json_ld({"@type": "Organization", "name": "Quay Post"})
    assert extract_author_names(language, head=head, top=f"<div>{credit}</div>") == [expected]
