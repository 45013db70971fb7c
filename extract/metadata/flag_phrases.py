"""Phrases that identify error pages, interstitials and paywalls. Each list is lowercase and "|"-separated."""

ERROR_HEADINGS = """
    page not found|not found|404|page cannot be found|page can't be found|page could not be found|
    page doesn't exist|page does not exist|looking for does not exist|looking for doesn't exist|
    seem to find the page|seem to find what|unable to find the page|cannot find the page|
    looking for could not be found|looking for cannot be found|could not find the page|no longer available|
    nothing found|nothing was found|page unavailable|page is unavailable|can't find that page|
    couldn't find that page|can't find the page|couldn't find the page|something went wrong|internal server error|
    service temporarily unavailable|server error|service unavailable|temporarily unavailable|bad gateway|
    gateway timeout|an error occurred|an error has occurred|under maintenance|down for maintenance|
    scheduled maintenance|
    article unavailable|has been removed|has gone missing|410 gone|error 500|error 502|error 503|
    we'll be back soon|we will be back soon|
    we'll be right back|database error|
    error establishing a database connection|account suspended|nicht gefunden|existiert nicht|nicht mehr verfügbar|
    ein fehler ist aufgetreten|wartungsarbeiten|wartungsmodus|introuvable|non trouvée|n'existe pas|n'existe plus|
    une erreur est survenue|en maintenance|no encontrada|no se encuentra|no se ha encontrado|no existe|
    en mantenimiento|ha ocurrido un error|não encontrada|não foi encontrada|não existe|em manutenção|non trovata|
    non esiste|in manutenzione|niet gevonden|bestaat niet|hittades inte|kunde inte hittas|finns inte|ikke fundet|
    findes ikke|ikke funnet|finnes ikke|fant ikke siden|sivua ei löytynyt|sivua ei löydy|nie znaleziono|
    nie została znaleziona|nie istnieje|nenalezena|nebyla nalezena|nu a fost găsită|nem található|не найдена|
    не найден|не существует|ошибка сервера|технические работы|не знайдено|не знайдена|δεν βρέθηκε|bulunamadı|
    غير موجودة|لم يتم العثور|یافت نشد|پیدا نشد|नहीं मिला|tidak ditemukan|không tìm thấy|ไม่พบหน้า|הדף לא נמצא|
    页面不存在|找不到页面|页面未找到|页面找不到|文章不存在|已被删除|出错了|系统维护|頁面不存在|找不到網頁|
    找不到頁面|見つかりません|メンテナンス中|찾을 수 없습니다|존재하지 않|삭제되었"""

# These match only a whole heading.
EXACT_ERROR_HEADINGS = (
    "error|oops|fehler|erreur|erro|errore|fout|błąd|ошибка|помилка|hata|خطأ|错误|錯誤|エラー|오류|maintenance"
)

BLOCKED_HEADINGS = """
    just a moment|attention required|access denied|access to this page has been denied|forbidden|403|
    you have been blocked|request blocked|request rejected|request unsuccessful|too many requests|
    access blocked|ad blocker detected|adblocker detected|zugriff gesperrt|
    rate limit exceeded|are you a robot|are you a human|are you human|robot check|robot or human|bot verification|
    human verification|security check|security checkpoint|captcha|one more step|pardon our interruption|
    checking your browser|verify you are human|ddos-guard|access restricted|unavailable for legal reasons|
    not available in your|unavailable in your|zugriff verweigert|einen moment|nur einen moment|
    sicherheitsüberprüfung|accès refusé|un instant|acceso denegado|un momento|acesso negado|um momento|
    accesso negato|toegang geweigerd|even geduld|åtkomst nekad|adgang nægtet|ingen tilgang|pääsy estetty|
    odmowa dostępu|dostęp zabroniony|přístup odepřen|доступ запрещен|доступ запрещён|доступ ограничен|вы не робот|
    один момент|доступ заборонено|erişim engellendi|erişim reddedildi|تم رفض الوصول|الوصول مرفوض|访问被拒绝|
    拒绝访问|安全验证|人机验证|访问验证|验证码|请稍候|アクセスが拒否|しばらくお待ちください|접근이 거부|
    접근이 제한"""

BLOCKED_PHRASES = """
    verify you are human|verify you are a human|verify that you are human|verifying you are human|
    confirm you are human|confirm you are a human|you're not a robot|you are not a robot|checking your browser|
    unusual traffic|unusual activity|enable javascript and cookies to continue|you have been blocked|
    incapsula incident|cloudflare ray id|think you were a bot|you don't have permission to access|
    address has been blocked|sent too many requests|unavailable in most european|disable your ad blocker|
    disable any ad blocker|dass sie ein mensch sind|kein roboter|pas un robot|que vous êtes humain|
    no eres un robot|eres humano|não é um robô|non sei un robot|geen robot|nie jesteś robotem|вы не робот|
    ви не робот|robot olmadığınızı|لست روبوت|请完成验证|完成安全验证|访问过于频繁|ロボットではない|로봇이 아닙니다"""

CONSENT_WORDS = """
    cookie|consent|privacy|tracking|personalis|personaliz|personnalis|einwillig|zustimm|datenschutz|traceurs|
    vie privée|données personnelles|privacidad|consenso|toestemming|samtycke|samtykke|kakor|informasjonskapsler|
    eväste|suostum|ciasteczk|prywatnoś|zgod|souhlas|куки|согласи|çerez|συναίνεσ|ملفات تعريف الارتباط|कुकी|クッキー|
    隐私|쿠키"""

CONSENT_BUTTONS = """
    ok, continue|got it|
    accept|agree|allow|akzeptier|zustimm|einverstanden|acept|aceit|accett|akkoord|godkänn|godta|tillad|hyväksy|
    akcept|zgadzam|przejdź|souhlasím|přijmout|принять|принимаю|соглас|прийняти|kabul|αποδοχή|συμφωνώ|قبول|موافق|
    أوافق|स्वीकार|同意|接受|동의"""

SIGN_IN_PHRASES = """
    already a subscriber|already have a subscription|bereits abonnent|schon abonnent|bereits ein abo|déjà abonné|
    ya eres suscriptor|ya estás suscrito|já é assinante|sei già abbonato|al abonnee|redan prenumerant|
    allerede abonnent|oletko jo tilaaja|masz już prenumeratę|masz już subskrypcję"""

PAYWALL_PHRASES = f"""{SIGN_IN_PHRASES}|
    to continue reading|to keep reading|continue reading with|continue reading this|keep reading with|
    subscribe to read|subscribe to continue|subscribe to unlock|to read the full story|to read the full article|
    to read the rest|unlock this article|unlock this story|for subscribers|subscribers only|subscriber-only|
    subscriber exclusive|exclusive to subscribers|for paid subscribers|for paying subscribers|
    article is for members|content is for members|story is for members|post is for members|member-only|
    free article limit|limit of free articles|last free article|jetzt weiterlesen mit|weiterlesen mit|
    um weiterzulesen|weiterlesen?|für abonnenten|lesen sie diesen artikel mit|réservé aux abonnés|
    réservée aux abonnés|réservé à nos abonnés|pour lire la suite|de cet article à lire|para seguir leyendo|
    para continuar leyendo|para suscriptores|para assinantes|para continuar lendo|para continuar a ler|
    per continuare a leggere|riservato agli abbonati|voor abonnees|om verder te lezen|för prenumeranter|
    för att läsa vidare|for abonnenter|for å lese videre|for at læse videre|vain tilaajille|dla prenumeratorów|
    dla subskrybentów|aby czytać dalej|pro předplatitele|для подписчиков|чтобы продолжить чтение|чтобы дочитать|
    доступен по подписке|для передплатників|για συνδρομητές|abonelere özel|okumaya devam etmek için|للمشتركين|
    لمتابعة القراءة|पढ़ने के लिए सब्सक्राइब|订阅后|付费阅读|付费内容|会员专享|訂閱後|付費會員|訂戶專屬|有料会員|
    会員限定|有料記事|続きを読むには|유료 회원|유료회원|구독자 전용|för att läsa hela|för att fortsätta läsa|
    for å lese hele|for at læse hele|om het hele artikel te lezen|um den ganzen artikel zu lesen|
    pour continuer à lire|pour lire l'intégralité|para leer el artículo completo|para ler a matéria completa|
    per leggere l'articolo completo|riservato ai nostri abbonati|aby przeczytać cały|чтобы прочитать полностью|
    limit of free|want to read more|to see the rest|to finish reading|to read on|premium article|
    lesen sie weiter mit|nur mit einem abo|nur mit abo|il vous reste|la suite de cet article|y sigue leyendo|
    contenido exclusivo|conteúdo exclusivo|contenuto riservato|lees verder met|чтобы читать дальше|付费文章|
    登录后阅读|ログインして続き"""

# A paywall phrase counts only together with one of these, since free articles also end in "to read the full report".
SUBSCRIPTION_WORDS = """
    subscri|sign in|log in|login|register|member|free account|trial|abo|plus|suscri|assin|abbona|prenum|tilaa|
    subskryp|předplat|подпис|передплат|συνδρομ|اشترك|مشترك|सब्सक्राइब|订阅|付费|会员|訂閱|會員|訂戶|会員|有料|회원|
    구독|suscrí|登录|ログイン"""

# These mark a donation request after a complete article, even if it asks subscribers to sign in.
FREE_ACCESS_PHRASES = """
    free for everyone|free for all|free to read|free to all|open to all|no paywall|without a paywall|
    don't have a paywall|journalism free|frei zugänglich|ohne paywall|ohne bezahlschranke|en accès libre|
    sin muro de pago"""

# With one of these, "for subscribers" refers to the current page.
RESTRICTION_WORDS = """
    only|exclusi|exklusiv|reserv|this article|this story|this content|nur |artikel|artículo|contenido|solo |sólo |
    apenas|alleen|endast|kun |tylko|pouze|только|стать|материал|μόνο"""

# A heading that has one of these in addition to an error phrase is a notice, not a headline.
NOTICE_WORDS = """
    page|error|sorry|oops|http|url|please|this site|website|this article|this content|region|country|seite|fehler|
    leider|erreur|désolé|página|pagina|erro|sidan|siden|fout|stron|błąd|stránka|oldal|страниц|ошибка|сторінк|
    σελίδα|sayfa|صفح|पेज|पृष्ठ|halaman|trang|页面|頁面|抱歉|您|ページ|페이지|요청하신"""

LOADING_PHRASES = (
    "loading|please wait|wird geladen|lädt|chargement|cargando|carregando|caricamento|laden|загрузка|加载|読み込み|로딩"
)
