"""What tells Chinese from random Han characters."""

import re

# About a third of any modern or classical Chinese text, in either script.
COMMON_HAN = frozenset(
    "的一是不了在人有我他这這个個们們中来來上大为為和国國地到以说說时時要就出会會可也你对對生能而子那得于於着著下自之年过過"
    "发發后後作里用道行所然家种種事成方多经經么麼去法学學如都同现現当當没沒动動面起看定天分还還进進好小部其些主样樣理心她本"
    "前开開但因只从從想实實日者意无無力与與长長把机機十第公此已工使情明性知全三又关關点點正业業外将將两兩高间間由问問很最重"
    "并並物手应應向头頭文体體相见見被利什二等或新制身果加月话話合回代内內信表化老给給位次度门門常先通儿兒东東水提比名真解入"
    "几幾条條气氣题題更别別打女变變四数數曰乎矣则則王云言何至及故州军軍臣帝五六七八九百千山风風花春今非若书書西南北市区區"
)
# The particles and pronouns of the classics, and the stock of verse.
_CLASSICAL_HAN = COMMON_HAN | frozenset(
    "兮哉焉亦乃彼斯兹茲厥攸匪勿莫弗未既维維惟尔爾汝吾余予君谁誰孰岂豈曷胡载載诸諸皆夫耶欤歟邪犹猶欲安宜孔令"
    "归歸思忧憂愁怀懷望闻聞独獨空寒秋夜朝暮雨雪雲霜烟煙江河草木叶葉柳松鸟鳥马馬玉金酒客乡鄉城白青黄黃清飞飛落流万萬"
)
EXCERPT, ECHO, LEAST_SHARE = 2000, 16, 0.2
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")


def is_classical(text: str) -> bool:
    """The classics and verse have few of today's commonest characters. They have their own, and they repeat a
    character within a line or two, in doubled words and refrains."""
    han = "".join(_HAN.findall(text, 0, EXCERPT))
    expected = sum(
        character in _CLASSICAL_HAN or character in han[max(0, place - ECHO) : place]
        for place, character in enumerate(han)
    )
    return expected > LEAST_SHARE * len(han)
