"""Synthetic boilerplate texts that variants insert in and around an article."""

# The typical class names and texts of each kind of notice.
NOTICES: dict[str, tuple[list[str], list[str]]] = {
    "consent": (
        ["cookie-banner", "consent", "gdpr", "cmp", "privacy-notice", "overlay"],
        [
            "We and our partners store cookies on your device to count visits and to show you personalised adverts.",
            "You can change your choices at any time in the privacy settings at the foot of each page.",
            "Wir und unsere Partner verwenden Cookies, um die Nutzung zu messen und Werbung zu personalisieren.",
            "Ce site utilise des cookies pour établir des statistiques et personnaliser les publicités.",
            "Usamos cookies propias y de terceros para analizar el tráfico y mostrarle publicidad personalizada.",
            "Usiamo i cookie per analizzare il traffico e mostrarti annunci personalizzati, con il tuo consenso.",
            "Мы используем файлы cookie. Оставаясь на сайте, вы соглашаетесь с политикой конфиденциальности.",
            "Ta strona korzysta z plików cookies w celach statystycznych i reklamowych.",
            "本网站使用 Cookie 来改善您的浏览体验，继续浏览即表示您同意我们的隐私政策。",
        ],
    ),
    "offer": (
        ["paywall", "subscribe-box", "newsletter", "signup", "promo", "cta", "premium", "donate", "support"],
        [
            "This story is for subscribers. Subscribe today and read everything we publish, or log in.",
            "Subscribe now to continue reading this article.",
            "Sign up for our newsletter and get the day's top stories in your inbox every morning.",
            "Independent journalism costs money. Please consider supporting us with a small monthly donation.",
            "Jetzt abonnieren und alle Artikel lesen. Sie sind schon Abonnent? Dann melden Sie sich hier an.",
            "La suite est réservée aux abonnés. Abonnez-vous pour lire tous nos articles, sans engagement.",
            "Hazte suscriptor para leer sin límites o inicia sesión si ya tienes una cuenta.",
            "Assine a nossa newsletter e receba as principais notícias do dia no seu e-mail.",
            "Schrijf je in voor onze nieuwsbrief en ontvang elke ochtend het belangrijkste nieuws.",
            "Подписывайтесь на наш канал и узнавайте главные новости первыми.",
            "この記事は有料会員限定です。会員登録すると続きをお読みいただけます。",
            "扫码关注我们的微信公众号，订阅更多精彩内容。",
        ],
    ),
    "small print": (
        ["copyright", "disclaimer", "statement", "legal", "note", "rules"],
        [
            "All rights reserved. This material may not be published or redistributed without our permission.",
            "Comments are moderated. Please be polite, stay on the subject and do not post personal details.",
            "Alle Rechte vorbehalten. Nachdruck und Weiterverbreitung nur mit Genehmigung des Verlags.",
            "Все права защищены. При использовании материалов сайта активная ссылка на источник обязательна.",
            "Редакция не несёт ответственности за комментарии читателей и может удалять их без предупреждения.",
            "Wszelkie prawa zastrzeżone. Kopiowanie i rozpowszechnianie bez zgody wydawcy jest zabronione.",
            "免责声明：本文仅代表作者个人观点，与本站无关。如涉及版权问题，请及时联系我们删除。",
            "版权声明：本站稿件未经书面授权不得转载、摘编，违者将依法追究责任。",
            "本網站內容版權所有，未經授權請勿轉載。",
        ],
    ),
    "advert": (
        ["ad", "advert", "advertisement", "ad-slot", "sponsored", "promo", "views", "counter", "stats"],
        [
            "Save 20% on all garden furniture this weekend only. Shop now!",
            "Compare car insurance in two minutes and pay less this year.",
            "Advertisement: book your summer holiday today and get free transfers.",
            "Jetzt den Tarif wechseln und bis zu 300 Euro im Jahr sparen!",
            "1,204 people have read this story",
            "Viewed 587 times, shared 12 times",
        ],
    ),
    "biography": (
        ["author-bio", "author-box", "about-author", "bio", "vcard"],
        [
            "She is a staff writer who covers the courts. She joined the paper in 2019. Follow her on Twitter.",
            "He is a freelance journalist based in the north. His work has appeared in many magazines.",
            "Sie ist Redakteurin im Ressort Wirtschaft und schreibt seit 2015 über Energie und Verkehr.",
        ],
    ),
    "promotion": (
        ["app", "app-promo", "app-link", "download-app", "follow-us", "follow-note", "cta", "promo-note", "subscribe"],
        [
            "Get our app for alerts on the stories that matter to you.",
            "Follow us on Telegram and WhatsApp so that you never miss a story.",
            "Laden Sie unsere App herunter und bleiben Sie immer informiert.",
            "Síguenos en Google News y descarga nuestra aplicación.",
            "Gelişmelerden haberdar olmak için bizi sosyal medyada takip edin.",
            "Obserwuj nas w Wiadomościach Google i pobierz naszą aplikację.",
            "تابعونا على تيليغرام لتصلكم آخر الأخبار.",
        ],
    ),
    "status": (
        ["toast", "message", "success", "error", "tooltip"],
        ["Saved to your reading list.", "Something went wrong. Please try again.", "Thank you for signing up."],
    ),
    "label": (
        ["ad", "advert", "share", "pager", "pagination", "tools", "tags"],
        [
            *"Advertisement|Share this article|Page 1 of 3|Next page|Listen to this story".split("|"),
            *"Scroll to continue|Story continues below|Story continues below advertisement".split("|"),
            "Article continues after this ad",
            *"Anzeige|Artikel teilen|Seite 1 von 2|Publicité|Partager|Publicidad|Página siguiente|Реклама".split("|"),
            *"Поделиться|Reklama|广告|分享到|下一页|打印本页|広告|次のページ|광고".split("|"),
        ],
    ),
}
PLACEHOLDERS = (
    "Advertisement|ADVERTISEMENT|- Advertisement -|Story continues below|Article continues below|Scroll to continue"
    "|Your browser does not support the video tag.|Anzeige|Werbung|Publicité|Publicidad|Pubblicità|Reklama|Реклама"
).split("|")
BUTTON_LABELS = "Accept|Accept all|OK|Settings|Subscribe|Sign up|Log in|Zustimmen|Accepter|Aceptar|Принять|同意".split(
    "|"
)
RELATED_LINK_LABELS = (
    "Read also:|Read more:|Related:|See also:|Lesen Sie auch:|Auch interessant:|À lire aussi :|Lee también:"
    "|Leia também:|Leggi anche:|Lees ook:|Les også:|Läs mer:|Czytaj także:|Читайте также:|İlgili haber:"
    "|اقرأ أيضا:|ये भी पढ़ें:|相关阅读：|関連記事：|관련 기사:"
).split("|")
