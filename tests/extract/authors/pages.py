"""Small synthetic news pages in each language that author extraction supports."""

# ruff: noqa: E501

import json

from _byline.extract.pipeline import extract

ANN = "Annika Rowntree"
BY_ANN = f'<p class="byline">By {ANN}</p>'

# A headline and three paragraphs.
ARTICLES = {
    "en": (
        "Harbour wall to be rebuilt before winter",
        "The council agreed on Tuesday to rebuild the harbour wall, which has been crumbling since the storms of last year.",
        "Work will begin in the spring and is expected to take eight months, during which the quay will stay open to boats.",
        "Fishermen welcomed the decision, although several of them doubted that the money set aside would be enough.",
    ),
    "de": (
        "Hafenmauer wird vor dem Winter erneuert",
        "Der Stadtrat hat am Dienstag beschlossen, die Hafenmauer zu erneuern, die seit den Stürmen des Vorjahres bröckelt.",
        "Die Arbeiten beginnen im Frühjahr und sollen acht Monate dauern, in denen der Kai für die Boote geöffnet bleibt.",
        "Die Fischer begrüßten den Beschluss, auch wenn einige von ihnen bezweifeln, dass das Geld dafür reichen wird.",
    ),
    "fr": (
        "La digue du port sera reconstruite avant l'hiver",
        "Le conseil municipal a décidé mardi de reconstruire la digue, qui s'effrite depuis les tempêtes de l'an dernier.",
        "Les travaux commenceront au printemps et dureront huit mois, pendant lesquels le quai restera ouvert aux bateaux.",
        "Les pêcheurs ont salué la décision, même si plusieurs d'entre eux doutent que la somme prévue soit suffisante.",
    ),
    "es": (
        "El muro del puerto se reconstruirá antes del invierno",
        "El ayuntamiento acordó el martes reconstruir el muro del puerto, que se desmorona desde los temporales del año pasado.",
        "Las obras empezarán en primavera y durarán ocho meses, durante los cuales el muelle seguirá abierto a los barcos.",
        "Los pescadores celebraron la decisión, aunque varios de ellos dudan de que el dinero reservado sea suficiente.",
    ),
    "pt": (
        "Muro do porto será reconstruído antes do inverno",
        "A câmara decidiu na terça-feira reconstruir o muro do porto, que se desfaz desde as tempestades do ano passado.",
        "As obras começam na primavera e devem durar oito meses, durante os quais o cais continuará aberto aos barcos.",
        "Os pescadores saudaram a decisão, embora vários deles duvidem de que o dinheiro reservado seja suficiente.",
    ),
    "it": (
        "Il muro del porto sarà ricostruito prima dell'inverno",
        "Il consiglio comunale ha deciso martedì di ricostruire il muro del porto, che si sgretola dalle mareggiate di un anno fa.",
        "I lavori cominceranno in primavera e dureranno otto mesi, durante i quali la banchina resterà aperta alle barche.",
        "I pescatori hanno accolto con favore la decisione, anche se molti dubitano che i soldi stanziati possano bastare.",
    ),
    "nl": (
        "Havenmuur wordt voor de winter herbouwd",
        "De gemeenteraad heeft dinsdag besloten de havenmuur te herbouwen, die sinds de stormen van vorig jaar afbrokkelt.",
        "Het werk begint in het voorjaar en duurt naar verwachting acht maanden, waarin de kade open blijft voor de boten.",
        "De vissers zijn blij met het besluit, al betwijfelen enkelen van hen of het gereserveerde geld genoeg zal zijn.",
    ),
    "sv": (
        "Hamnmuren byggs om före vintern",
        "Kommunen beslutade i tisdags att bygga om hamnmuren, som har vittrat sönder sedan stormarna under förra året.",
        "Arbetet börjar i vår och väntas ta åtta månader, och under den tiden kommer kajen att vara öppen för båtarna.",
        "Fiskarna välkomnar beslutet, även om flera av dem tvivlar på att de pengar som har avsatts kommer att räcka.",
    ),
    "da": (
        "Havnemuren bliver genopført inden vinteren",
        "Byrådet besluttede tirsdag at genopføre havnemuren, som er smuldret siden de store storme i løbet af sidste år.",
        "Arbejdet begynder til foråret og ventes at tage otte måneder, hvor kajen fortsat vil være åben for bådene.",
        "Fiskerne er glade for beslutningen, selv om flere af dem tvivler på, at de afsatte penge kommer til at række.",
    ),
    "no": (
        "Havnemuren skal bygges opp igjen før vinteren",
        "Kommunestyret vedtok tirsdag å bygge opp igjen havnemuren, som har smuldret opp siden de store stormene i fjor.",
        "Arbeidet starter til våren og er ventet å ta åtte måneder, og kaia skal være åpen for båtene hele denne tiden.",
        "Fiskerne er glade for vedtaket, selv om flere av dem tviler på at pengene som er satt av kommer til å strekke til.",
    ),
    "fi": (
        "Sataman muuri rakennetaan uudelleen ennen talvea",
        "Valtuusto päätti tiistaina rakentaa uudelleen sataman muurin, joka on murentunut viime vuoden myrskyistä lähtien.",
        "Työt alkavat keväällä ja kestävät arviolta kahdeksan kuukautta, ja laituri on sen ajan avoinna kaikille veneille.",
        "Kalastajat ovat päätökseen tyytyväisiä, vaikka moni heistä epäilee, että varatut rahat eivät riitä koko työhön.",
    ),
    "is": (
        "Hafnargarðurinn endurbyggður fyrir veturinn",
        "Bæjarstjórn samþykkti á þriðjudag að endurbyggja hafnargarðinn, sem hefur molnað síðan í óveðrinu á síðasta ári.",
        "Verkið hefst í vor og er talið að það taki átta mánuði, en bryggjan verður opin bátum allan þann tíma að sögn bæjarins.",
        "Sjómenn fagna ákvörðuninni, þótt margir þeirra efist um að féð sem var tekið frá muni duga til að ljúka verkinu.",
    ),
    "pl": (
        "Mur portowy zostanie odbudowany przed zimą",
        "Rada miasta zdecydowała we wtorek o odbudowie muru portowego, który kruszy się od czasu ubiegłorocznych sztormów.",
        "Prace rozpoczną się wiosną i potrwają osiem miesięcy, a przez ten czas nabrzeże pozostanie otwarte dla łodzi.",
        "Rybacy przyjęli decyzję z zadowoleniem, choć wielu z nich wątpi, czy odłożone pieniądze wystarczą na całość.",
    ),
    "ru": (
        "Портовую стену восстановят до зимы",
        "Городской совет во вторник решил восстановить портовую стену, которая разрушается после прошлогодних штормов.",
        "Работы начнутся весной и продлятся восемь месяцев, и всё это время причал будет открыт для рыбацких лодок.",
        "Рыбаки поддержали решение, хотя многие из них сомневаются, что выделенных на это денег хватит до конца работ.",
    ),
    "tr": (
        "Liman duvarı kıştan önce yeniden yapılacak",
        "Belediye meclisi salı günü, geçen yılki fırtınalardan bu yana dökülen liman duvarını yeniden yapmaya karar verdi.",
        "Çalışmalar ilkbaharda başlayacak ve sekiz ay sürecek, bu süre boyunca da rıhtım teknelere açık kalmaya devam edecek.",
        "Balıkçılar kararı memnuniyetle karşıladı, ancak birçoğu ayrılan paranın bu iş için yeterli olacağından emin değil.",
    ),
    "ar": (
        "إعادة بناء سور الميناء قبل الشتاء",
        "قرر المجلس البلدي يوم الثلاثاء إعادة بناء سور الميناء الذي يتداعى منذ العواصف التي ضربت المدينة في العام الماضي.",
        "وتبدأ الأعمال في الربيع ومن المتوقع أن تستغرق ثمانية أشهر يظل الرصيف خلالها مفتوحا أمام قوارب الصيد في المنطقة.",
        "ورحب الصيادون بالقرار على الرغم من أن عددا منهم يشك في أن المال المخصص لهذا المشروع سيكون كافيا حتى نهايته.",
    ),
    "th": (
        "เทศบาลเตรียมสร้างกำแพงท่าเรือใหม่ก่อนฤดูฝน",
        "สภาเทศบาลมีมติเมื่อวันอังคารให้สร้างกำแพงท่าเรือขึ้นใหม่ หลังจากพังเสียหายต่อเนื่องตั้งแต่เกิดพายุเมื่อปีที่แล้ว",
        "งานก่อสร้างจะเริ่มในเดือนหน้าและคาดว่าจะใช้เวลาแปดเดือน โดยระหว่างนั้นเรือประมงยังเข้าเทียบท่าได้ตามปกติ",
        "ชาวประมงยินดีกับมติดังกล่าว แม้หลายคนยังไม่แน่ใจว่างบประมาณที่ตั้งไว้จะเพียงพอจนงานแล้วเสร็จหรือไม่",
    ),
    "hi": (
        "सर्दियों से पहले फिर बनेगी बंदरगाह की दीवार",
        "नगर परिषद ने मंगलवार को बंदरगाह की दीवार फिर से बनाने का फैसला किया, जो पिछले साल के तूफानों के बाद से टूट रही है।",
        "काम वसंत में शुरू होगा और इसमें आठ महीने लगने की उम्मीद है, इस दौरान घाट नावों के लिए पहले की तरह खुला रहेगा।",
        "मछुआरों ने फैसले का स्वागत किया है, हालांकि उनमें से कई को संदेह है कि इसके लिए रखा गया पैसा काफी होगा या नहीं।",
    ),
    "zh": (
        "港口防波堤将在入冬前重建",
        "市议会周二决定重建港口防波堤，这段堤坝自去年的几场风暴以来不断坍塌，已经影响到渔船的正常停靠和装卸作业。",
        "工程将于明年春天开工，预计历时八个月，施工期间码头仍然对渔船开放，附近道路的通行也不会受到明显影响。",
        "渔民们对这一决定表示欢迎，不过也有不少人担心，目前安排的资金恐怕不足以完成全部的修复和加固工作。",
    ),
    "ja": (
        "港の防波堤、冬までに再建へ",
        "市議会は火曜日、昨年の嵐から崩れ続けている港の防波堤を再建することを決めた。漁船の係留にも影響が出ていた。",
        "工事は来年の春に始まり、八カ月かかる見込みだが、その間も岸壁はこれまで通り漁船に開放されることになっている。",
        "漁師たちは決定を歓迎しているものの、用意された予算では足りないのではないかと心配する声も少なくない。",
    ),
    "ko": (
        "항구 방파제, 겨울 전에 다시 짓는다",
        "시의회는 화요일 지난해 폭풍 이후 계속 무너지고 있는 항구 방파제를 다시 짓기로 결정했다고 이날 오후 밝혔다.",
        "공사는 내년 봄에 시작해 여덟 달이 걸릴 것으로 보이며, 그동안에도 부두는 어선에 계속 개방될 예정이라고 한다.",
        "어민들은 이번 결정을 환영했지만, 마련된 예산이 충분하지 않을 것이라고 걱정하는 사람도 적지 않은 상황이다.",
    ),
}


def build_page(language="en", *, head="", top="", opening="", ending="", bottom="", side=""):
    """Return an article page with the given markup inserted.

    `top` follows the headline, `opening` and `ending` are inside the first and last paragraph, `bottom` follows the
    text, and `side` is in the sidebar.
    """
    title, first, second, third = ARTICLES[language]
    links = "".join(f'<li><a href="/s/{n}">{word}</a></li>' for n, word in enumerate(second.split()[:4]))
    return f"""<!DOCTYPE html><html lang="{language}"><head><meta charset="utf-8"><title>{title} | Quay Post</title>
{head}</head><body><header><a class="logo" href="/">Quay Post</a><nav><ul>{links if " " in first else ""}</ul></nav>
</header><main><article><h1>{title}</h1>{top}<time datetime="2024-05-14">2024-05-14</time><div class="text">
<p>{opening}{first}</p><p>{second}</p><p>{third}{ending}</p></div>{bottom}</article></main><aside>{side}</aside>
<footer>© 2024 Quay Post</footer></body></html>"""


def extract_page_authors(language="en", **parts):
    return extract(build_page(language, **parts), "https://quaypost.example/news/harbour-wall").authors


def extract_author_names(language="en", **parts):
    return [author.name for author in extract_page_authors(language, **parts)]


def build_json_ld(value):
    return f'<script type="application/ld+json">{value if isinstance(value, str) else json.dumps(value)}</script>'


def build_article_json_ld(author):
    return build_json_ld({"@type": "NewsArticle", "author": author})
