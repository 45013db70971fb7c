"""Classification of the label next to a date as published, modified or unrelated."""

from functools import cache, lru_cache

from _byline.extract.metadata.dates.calendar import fold_date_text
from _byline.extract.metadata.dates.mentions import DateRole

# Word stems by role. "_" matches a space or the boundary of the label.
_STEMS_BY_ROLE = {
    DateRole.MODIFIED: """
        updat modif edited revis reviewed corrected amended last_chang republish aktual geander bearbeit
        uberarbeit anderung _stand: _stand_ a_jour _maj_ actualiz atualiz editad aggiorn bijgewerkt gewijzigd aangepast
        uppdat opdat oppdat endret _andrad redigere paivit muokattu zmian zmienion upraven обновл изменен оновл редакт
        guncel ενημερ frissit modosit diperbarui تحديث تعديل بروزرسان روزرسان अपडेट अद्यतन 更新 修改 最后编辑 最後編輯
        수정 업데이트 עודכן cap_nhat
        อัปเดต อัพเดท แก้ไข""",
    DateRole.PUBLISHED: """_publis _publie _publica _publicer _publik _publiz
        _original posted created written veroffentl erstellt erschienen verfasst gepostet geschrieben
        en_ligne _paru_ pubblic gepubli geplaatst udgivet julkaistu opubli dodano dodane vydano публик размещ yayın
        yayım giriş δημοσι αναρτ diterbitkan نشر انتشار प्रकाशित 发布 發布 發佈 发表 發表 公開 配信 掲載 投稿 입력 등록
        승인 פורסם available_online เผยแพร่""",
}
# These mark an unrelated date. Many are also names of people or sections, so they match only at the end of a label.
_UNRELATED_SUFFIXES = """
    retrieved accessed received accepted joined since registered generated
    expires until taken born: birth event_date: issue: today_is today: abgerufen registriert eingegangen angenommen
    seit geboren heute_ist consulte inscrit recu accepte consultado recibido aceptado recebido aceito 收稿日期
    обращения: регистрация: сегодня
    注册时间: 注册日期: 出生日期 引用日期 今天是"""
_UNRELATED_PREFIXES = (" printed ", " page generated ", " when: ", " wann: ", " deadline: ", " termin: ")
_DATE_PREPOSITIONS = (" on", " am", " le", " el", " at")


@lru_cache(maxsize=1024)
def classify_label(label: str) -> DateRole:
    """Return the role of the last matching stem in `label`, or UNLABELED if there is none."""
    text, role, last_index = f" {fold_date_text(label)} ", DateRole.UNLABELED, -1
    if len(text) > 3:
        stripped_text = text[:-4] if text[:-1].endswith(_DATE_PREPOSITIONS) else text[:-1]
        suffixes = _get_unrelated_suffixes()
        if (
            stripped_text.endswith(suffixes)
            or stripped_text.rstrip(": ").endswith(suffixes)
            or text.startswith(_UNRELATED_PREFIXES)
        ):
            return DateRole.UNRELATED
        for stem, stem_role in _get_stems(is_ascii=text.isascii()):
            if stem in text and (index := text.rindex(stem)) > last_index:
                role, last_index = stem_role, index
    return role


@cache
def _get_stems(*, is_ascii: bool) -> list[tuple[str, DateRole]]:
    """Return all (stem, role) pairs; only the ASCII stems if `is_ascii`."""
    stems = [(stem, role) for role, stem_list in _STEMS_BY_ROLE.items() for stem in fold_date_text(stem_list).split()]
    return [(stem.replace("_", " "), role) for stem, role in stems if stem.isascii() or not is_ascii]


@cache
def _get_unrelated_suffixes() -> tuple[str, ...]:
    return tuple(
        " " * suffix.isascii() + suffix.replace("_", " ") for suffix in fold_date_text(_UNRELATED_SUFFIXES).split()
    )
