"""Multilingual keywords that occur next to names, and script-aware keyword matching."""

import re
from functools import cache, cached_property, lru_cache

# Han, kana and Hangul. In these scripts, a name often has no space between it and the adjacent words.
UNSPACED_CHARS = "\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
UNSPACED_LANGUAGES = ("zh", "ja", "ko")
# Accents and vowel signs, which \w does not match, and the zero-width joiners of Persian and Indic scripts.
COMBINING_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e\u200c\u200d"
_WORDS = re.compile(f"(?:[^\\W\\d_]+|[{COMBINING_MARKS}])++|©")
_ASCII_WORDS = re.compile("[a-z]+")


def is_unspaced(text: str) -> bool:
    """Return True if the first character of `text` is in UNSPACED_CHARS."""
    return text >= UNSPACED_CHARS[0] and bool(_compile_unspaced_pattern().match(text))


def has_unspaced(text: str) -> bool:
    """Return True if any character of `text` is in UNSPACED_CHARS."""
    return not text.isascii() and max(text) >= UNSPACED_CHARS[0] and bool(_compile_unspaced_pattern().search(text))


@cache
def _compile_unspaced_pattern() -> re.Pattern[str]:
    # This character class takes milliseconds to compile, and most runs do not need it.
    return re.compile(f"[{UNSPACED_CHARS}]")


class KeywordSet:
    """A set of keywords. Keywords in unspaced scripts also match as substrings."""

    def __init__(self, words: str) -> None:
        self.words = frozenset(words.split())

    @cached_property
    def _unspaced_pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(sorted(filter(is_unspaced, self.words))) or "(?!)")

    def matches_text(self, text: str) -> bool:
        """Return True if `text` contains one of the keywords."""
        return not self.words.isdisjoint(split_lowercase_words(text)) or (
            has_unspaced(text) and bool(self._unspaced_pattern.search(text))
        )


@lru_cache(maxsize=4096)
def split_lowercase_words(text: str) -> tuple[str, ...]:
    """Return the alphabetic words of `text` in lowercase, and any "©". Intended for short texts."""
    return tuple((_ASCII_WORDS if text.isascii() else _WORDS).findall(text.lower()))


# Labels that directly precede an author's name.
AUTHOR_LABELS = KeywordSet(
    """by von par por di av af door przez eftir author authors writer byline words text autor autorin autoren
    autora autores autore autorka autorzy auteur autrice texte texto testo tekst teksti skribent författare
    forfatter kirjoittaja kirjoittanut höfundur escribe oprac opracowanie yazar yazan hazırlayan auteurs
    autori verfasser verfasserin oleh penulis napsal napisał napisała του της από γράφει συντάκτης ρεπορτάζ
    автор авторы текст подготовил подготовила авторка подготовили بقلم كتب كتبت الكاتب إعداد بواسطة نویسنده
    كتبه كتبته الكاتبة اعداد نوشته โดย ผู้เขียน เขียนโดย เรื่องโดย ผู้เรียบเรียง เรียบเรียงโดย รายงานโดย บทความโดย
    מאת लेखक लेखिका रिपोर्ट द्वारा 作者 撰文 撰稿 记者 記者 通讯员 通訊員 实习生 實習生 采写 文/ 文／ 文： 文:
    文＝ 文= 文・ 文｜ 文丨 著者 執筆 筆者 投稿者 작성자 기자명 글"""
)
# Words that may precede an author label, as in "Written by".
LABEL_PREFIXES = frozenset(
    """written posted published submitted contributed reported reporting story article post analysis opinion
    guest created geschrieben verfasst veröffentlicht erstellt gepostet eingestellt ein eine artikel beitrag
    écrit rédigé publié escrito publicado scritto pubblicato geschreven geplaatst skrivet skrevet napisane about
    über""".split()
)
# Words that make a photo credit an author credit too, as in "Words and photos by".
WRITING_LABELS = frozenset(("words", "text", "story", "written", "tekst", "teksti", "texte", "texto", "testo", "текст"))
CONJUNCTIONS = frozenset("& and und et y e en och og ja i oraz и και ve و और with mit avec และ dan và".split())
# Labels that follow an author's name.
TRAILING_AUTHOR_LABELS = KeywordSet(
    """reports writes berichtet schreibt informa skrifar yazdı tarafından द्वारा रिपोर्ट 报道 報導 報道
    bildiriyor รายงาน 发表于 發表於 文/圖 文/图 文/摄 文/攝 /文 ／文 記者 기자 특파원 위원"""
)
# Labels for roles other than author.
OTHER_ROLE_LABELS = KeywordSet(
    """photo photos photograph photographs photography photographer image images picture pictures credit credits
    courtesy illustration illustrations illustrated art graphics video edited editing reviewed reviewer
    checked checker verified translated translation translator produced designed design theme powered
    sponsored narrated approved additional researched contributions © foto fotos fotograf fotografie
    fotografía fotografia bild bilder bildquelle grafik übersetzung übersetzt redigiert geprüft lektorat
    crédit traduit traduction édité relu traducido traducción editado revisado ilustración tradução traduzido
    edição traduzione tradotto beeld vertaling vertaald eindredactie översättning oversat oversatt redigeret
    kuva kuvat käännös mynd fot zdjęcie zdjęcia tłumaczenie tłum fotoğraf editör çeviri çeviren photographed
    illustrator animation audio narration proofread copyedited vetted fact moderated copyright contact verantwortlich
    fotografin fotocredit titelbild illustrationen übersetzer übersetzerin überprüft bearbeitet bearbeitung
    redigat faktencheck korrektorat pressekontakt ansprechpartner ansprechpartnerin photographie photographies
    photographe traducteur traductrice traduite révisé vérifié relecture validé édition infographie dessin
    fotógrafo fotógrafa fotografías imagen imágenes edición revisión verificado traductor traductora traducida
    ilustraciones infografía fotografias imagem imagens revisão revisto ilustração tradutor tradutora immagine
    immagini illustrazione illustrazioni revisione revisionato verificato rivisto traduttore traduttrice
    fotograaf illustratie vertaler gecontroleerd nagekeken geredigeerd bewerkt översatt översättare granskad
    granskat faktagranskad redigering redigerad oversættelse oversettelse redigert faktatjekket faktasjekket
    illustrasjon kuvitus kääntänyt suomentanut suomennos tarkistanut ljósmynd þýðing ilustracja ilustracje
    przekład przełożył przełożyła tłumaczył tłumaczyła korekta konsultacja weryfikacja zweryfikował
    zweryfikowała sprawdził sprawdziła fotoğraflar kamera çizim düzenleyen inceleyen tercüme φωτογραφία
    μετάφραση фото перевод перевел перевела редактор иллюстрация фотограф фотографии переводчик перевёл
    иллюстрации редактура корректор проверил проверила проверено рецензент переклад تصوير عدسة ترجمة تحرير
    ภาพ ภาพโดย ภาพถ่าย ถ่ายภาพ ช่างภาพ ภาพประกอบ แปล แปลโดย บรรณาธิการ กราฟิก تصميم والتطوير
    مراجعة صورة الصورة تدقيق راجعه المحرر عکس ترجمه צילום עריכה תרגום फोटो फ़ोटो तस्वीर संपादन संपादक अनुवाद
    संपादित अनुवादक अनूदित समीक्षा समीक्षक छायाकार चित्र 编辑 編輯 责编 責編 摄 攝 校对 审核 监制 翻译 翻譯
    译者 主编 选稿 制图 编制 供图 图/ 圖/ 写真 撮影 翻訳 監修 編集： 审校 審核 校對 編譯 编译 美编 审稿 初审
    复审 终审 イラスト 校閲 訳＝ 訳： 사진 편집 번역 그래픽 영상 감수 촬영 옮김 일러스트"""
)
# Labels that precede the agency or publication that supplied the text.
SOURCE_LABELS = KeywordSet(
    """source sources quelle quellen fuente fuentes fonte bron källa kilde lähde źródło zdroj sursa forrás kaynak sumber
    nguồn πηγή источник джерело المصدر مصدر منبع מקור स्रोत ที่มา 来源 來源 出典 출처"""
)
# These are also job titles, so they indicate another role only as a standalone label, such as "Editor:".
EDITOR_LABELS = frozenset(("editor", "editors", "editora", "redaktör", "redaktør", "redaktor", "redakcja"))
# This Turkish word also means "news", so it indicates an author only as a standalone label.
REPORTER_LABELS = frozenset(("haber",))
OWNER_LABELS = frozenset(("©", "copyright", "contact", "verantwortlich"))
# In a sentence, "by" after one of these words credits a work that the page cites.
OTHER_WORK_WORDS = KeywordSet(
    """study studies report paper survey research book novel poem letter film studie untersuchung gutachten buch roman
    étude rapport livre estudio informe libro estudo relatório livro studio onderzoek boek"""
)
JOB_TITLES = KeywordSet(
    """writer writers reporter editor correspondent contributor columnist journalist analyst founder ceo cto cmo
    president director manager specialist expert engineer professor producer senior chief contributing
    freelance intern officer consultant critic redakteur redakteurin chefredakteur chefredakteurin
    korrespondent korrespondentin reporterin journalistin volontärin journaliste correspondant correspondante
    envoyé envoyée rédacteur rédactrice periodista corresponsal redactor redactora enviado enviada jornalista
    repórter correspondente giornalista inviato inviata corrispondente verslaggever redacteur redaktör
    redaktør toimittaja dziennikarz dziennikarka redaktor muhabir muhabiri kolumnist kolumnistin éditorialiste
    chroniqueur chroniqueuse columnista colunista cronista redattore redattrice verslaggeefster redaktorka
    korespondent korespondentka krönikör kirjeenvaihtaja blaðamaður gazeteci yazarı корреспондент обозреватель
    журналист спецкор مراسل مراسلة صحفي مراسلنا صحفية संवाददाता पत्रकार 记者 記者 通讯员 实习生 评论员
    كاتب كاتبة صحافي صحافية محرر باحث ผู้สื่อข่าว นักข่าว คอลัมนิสต์ ライター 기자 특파원"""
)
AGENCIES = KeywordSet(
    """ap afp reuters dpa apa sid epd kna sda ansa efe lusa anp belga tt ntb ritzau stt pap pti ians ani upi aap
    bloomberg jiji kyodo xinhua yonhap aa dha agi adnkronos askanews keystone iar iha pa ctk čtk tass antara
    тасс интерфакс риа пап رويترز भाषा पीटीआई एएनआई 新华社 中新社 中央社 共同通信 時事通信 ロイター 연합뉴스
    뉴시스 i\u0307ha anka ats dts kap mti tasr agerpres hina tanjug bns unian notimex télam irna isna bernama ttxvn
    interfax agencias ajanslar وكالات الوكالات واس وام كونا سانا بترا واع الأناضول سبوتنيك ایرنا ایسنا"""
)
NEWSROOM_WORDS = KeywordSet(
    """staff team desk newsdesk newsroom editors editorial redaktion redaktionen redaksjonen rédaction redacción
    redação redazione redactie redakcja toimitus ritstjórn редакция merkezi équipe equipo equipe التحرير डेस्क
    ब्यूरो 编辑部 編輯部 編集部 取材班 편집부 뉴스팀 webteam redaksi zespół servisi editörlüğü فريق تحریریه กองบรรณาธิการ
    ทีมข่าว"""
)
COMPANY_WORDS = KeywordSet(
    """news press media times daily journal magazine online agency agentur agence agencia agência agencias agencies
    ajansı service services institute university center centre group inc llc ltd gmbh ag company association
    foundation trust network tv radio gazette herald tribune zeitung nachrichten diario gazeta газета новости وكالة
    agenzia agencja agentschap nyhedsbureau nyheter noticias notícias notizie nieuws haber haberler gazetesi агентство
    агенція صحيفة جريدة قناة شبكة نيوز بوابة موقع خبرگزاری สำนักข่าว ออนไลน์ ข่าว corporation corp
    solutions systems technologies software labs studios consulting partners global international interactive digital
    hospital clinic dental college academy admissions school society council committee department ministry bureau
    office affairs communications marketing publishing publications kitchens architecture forums blog magazin
    verlag verein verband stiftung institut universität universidad université fundación web 株式会社
    日报 晚报 日報 時報 时报 新闻 新聞 网 網 通信 일보 신문 뉴스"""
)
