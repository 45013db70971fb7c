"""Text keywords that indicate a block's role. Groups span languages, so training on one transfers to the others."""

from pathlib import Path

from _byline.extract.features.tokens import KeyTable
from _byline.extract.language.stopwords import STOP_WORDS

GIVEN_NAMES_FILE = "given_names.txt"

# Only the first seven letters of a word are compared, or the first two characters in Chinese and Japanese.
_TEXT_KEYWORDS = {
    "by_words": """by von par por av af door przez автор author authors written autor autorin autore autora auteur
        auteure skriven skrevet tekst teksti kirjoittanut yazar yazan بقلم كتب كتبت الكاتب लेखक द्वारा 作者 记者
        記者 撰文
        撰稿 著者 執筆 筆者 기자 특파원 reporter correspondent корреспондент redaktion rédaction redacción συντάκτης""",
    "and_words": "and und et y e en og och ja i и ve و और 및 και &",
    "dates": " ".join(map(str, range(1990, 2046)))
    + """ january february march april june july august september october november december jan feb mar apr jun jul aug
        sep sept oct nov dec januar februar märz mai juni juli oktober dezember janvier février mars avril juin juillet
        août octobre décembre enero febrero marzo abril mayo junio julio agosto octubre diciembre janeiro fevereiro
        março maio junho julho setembro outubro dezembro gennaio febbraio aprile maggio giugno luglio settembre ottobre
        januari februari maart mei stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października
        listopada grudnia января февраля марта апреля мая июня июля августа сентября октября ноября декабря""",
    "time_words": """ago published updated posted veröffentlicht aktualisiert uhr publié publicado actualizado
        pubblicato aggiornato gepubliceerd opublikowano опубликовано обновлено назад 发布 發布 时间 時間 更新
        公開 입력 수정""",
    "credit_words": """photo photos photograph foto fotos bild credit getty source quelle fuente fonte źródło фото
        источник πηγή 来源 來源 摄影 攝影 编辑 編輯 责编 责任 写真 사진 صورة""",
    "share_words": """share tweet facebook twitter whatsapp linkedin pinterest instagram telegram print teilen drucken
        partager compartir compartilhar condividi delen udostępnij drukuj поделиться распечатать paylaş 分享
        打印 列印 微信
        微博 シェ 공유 شارك""",
    "comment_words": """comments reply replies says kommentar antworten répondre comentarios responder rispondi reacties
        komentarz odpowiedz комментарии ответить yorum σχόλια 评论 評論 回复 回覆 留言 コメ 댓글 تعليق""",
    "legal_words": """© copyright reserved privacy cookies cookie consent einwilligung terms
        disclaimer impressum datenschutz vorbehalten
        réservés reservados riservati zastrzeżone regulamin защищены перепечатке 版权 版權 声明 聲明 转载 轉載
        免责 転載 무단
        محفوظة""",
    "offer_words": """subscribe newsletter login register donate advertisement sponsored publicidad abonnieren anmelden
        anzeige werbung abonnez abonnés publicité suscríbete assine abbonati pubblicità reklama zaloguj подписаться
        реклама 订阅 訂閱 登录 登入 注册 广告 廣告 広告 会員 구독 اشترك""",
    "onward_words": """read related recommended previous next lesen weiterlesen lire lee leia leggi lees läs czytaj
        zobacz ilgili पढ़ें читайте также теме διαβάστε 相关 相關 推荐 推薦 阅读 閱讀 更多 上一 下一 関連 관련 اقرأ""",
}
TEXT_KEYWORD_GROUPS = (*_TEXT_KEYWORDS, "stop_words", "given_names")


def load_text_keyword_table(given_names_path: Path) -> KeyTable:
    """Build the table from a token to its 1-based index in TEXT_KEYWORD_GROUPS."""
    stop_words = " ".join(sorted(word for words in STOP_WORDS.values() for word in words if word.isalpha()))
    return KeyTable.from_groups([*_TEXT_KEYWORDS.values(), stop_words, given_names_path.read_text(encoding="utf-8")])
