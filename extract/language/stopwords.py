"""Stop words by language: articles, pronouns, prepositions, conjunctions, auxiliaries and a few adverbs."""

_WORDS_BY_LANGUAGE = {
    "en": """
        a about above across after again against all almost along already also although always am among an and
        another any anyone anything are around as at be because been before behind being below between beyond both
        but by can cannot could despite did do does doing done down during each either else enough even ever every
        few for from further had has have having he her here hers herself him himself his how however i if in
        including inside instead into is it its itself just least less many may me might more most much must my
        myself near neither never no nor not nothing now of off often on once one only onto or other others our ours
        ourselves out outside over own per perhaps quite rather same several shall she should since so some someone
        something sometimes still such than that the their theirs them themselves then there therefore these they
        this those though through throughout thus to together too toward towards under unless until up upon us very
        via was we well were what whatever when where whereas whether which while who whom whose why will with
        within without would yet you your yours yourself""",
    "de": """
        aber alle allem allen aller alles als also am an andere anderen auch auf aus bei beim bereits bin bis bist
        da dabei dadurch dafür damit dann daran darauf darum das dass daß dazu dein dem den denen denn der deren des
        deshalb dessen dich die dies diese diesem diesen dieser dieses dir doch dort du durch ein eine einem einen
        einer eines einige er es etwa etwas euch für ganz gegen gewesen habe haben hat hatte hatten hier hinter
        hätte ich ihm ihn ihnen ihr ihre ihrem ihren ihrer im immer in ins ist ja jede jeden jeder jedoch jetzt kann
        kein keine keinen konnte können könnte man mehr mein meine mich mir mit muss müssen nach neben nicht nichts
        noch nun nur ob oder ohne schon sehr sei seien sein seine seinem seinen seiner seit selbst sich sie sind so
        soll sollen sollte sondern sowie um und uns unser unsere unter viel viele vom von vor war waren warum was
        wegen weil weiter welche wenn wer werde werden wie wieder will wir wird wo wollen worden wurde wurden
        während wäre würde zu zum zur zwar zwischen über""",
    "fr": """
        a afin ai ainsi alors après au aucun aujourd aussi autre autres aux avaient avait avant avec avez avoir
        avons beaucoup bien c car ce ceci cela celle celles celui cependant ces cet cette ceux chaque chez comme
        comment contre d dans de depuis des deux doit donc dont du dès déjà elle elles en encore entre est et eu eux
        fait hui ici il ils j jamais je jusqu l la laquelle le lequel les leur leurs lors lorsque lui là m ma mais
        me mes moi moins mon même n ne ni non nos notre nous on ont ou où par parce parmi pas pendant peu peut plus
        plusieurs pour pourquoi puis qu quand que quel quelle quelques qui quoi s sa sans se selon sera serait ses
        si soit son sont sous suis sur t ta te toi ton toujours tous tout toute toutes trop très tu un une vers vos
        votre vous y à ça étaient était été être""",
    "es": """
        a además ahora al algo algunas algunos algún ante antes aquí así aunque aún bajo cada casi como con contra
        cual cuando cuál cómo de del desde después donde durante e el ella ellas ello ellos en entonces entre era
        eran es esa esas ese eso esos esta estaba estar estas este esto estos está están fue fueron ha haber había
        hace hacia han hasta hay he la las le les lo los me mi mientras mis misma mismo mucho muchos muy más nada ni
        no nos nosotros nuestra nuestro nunca o otra otras otro otros para pero poco por porque puede pueden pues
        que quien qué se sea según ser será si sido siempre sin sino sobre solo son su sus sí también tan tanto te
        tiene tienen toda todas todo todos tras tu un una unas uno unos usted y ya yo él""",
    "pt": """
        a agora ainda algum alguns além antes ao aos apenas após aquele aqui as assim até cada com como contra da
        das de dela dele deles depois desde dessa desse desta deste do dos durante e ela elas ele eles em embora
        enquanto entre então era eram essa essas esse esses esta estar estava este estes está estão eu foi foram
        havia há isso isto já lhe mais mas me menos mesma mesmo meu minha muito muitos na nas nem nessa nesse nesta
        neste no nos nossa nosso num numa não nós o onde os ou outra outras outro outros para pela pelas pelo pelos
        pode podem pois por porque porém qual quando que quem se seja sem sempre sendo ser seria será seu seus sido
        sob sobre sua suas são só também tem ter tinha toda todas todo todos tudo têm um uma vai você à às é""",
    "it": """
        a abbiamo ad agli ai al alcuni all alla alle allo allora altra altre altri altro anche ancora avere aveva c
        che chi ci ciò come con contro cosa così cui d da dagli dai dal dall dalla dalle degli dei del dell della
        delle dello di dopo dove durante e ed era erano essere fa fino fra fu già gli ha hanno ho i il in infatti
        inoltre invece io l la le lei lo loro lui ma mai me mentre mi mia mio molti molto ne negli nei nel nell
        nella nelle noi non nostra nostro o ogni oltre ora per perché però più poi possono prima proprio può qualche
        quale quali quando quanto quella quelli quello questa queste questi questo qui quindi sarà se sempre senza
        si sia siamo solo sono sotto sta stata stati stato stesso su sua sue sui sul sull sulla sulle suo suoi ti
        tra tu tutta tutte tutti tutto un una uno verso vi voi è""",
    "nl": """
        aan achter al alle alleen alles als altijd andere ben bij binnen daar daarom dan dat de deze die dit doen
        door dus een eens elke en er gaan gaat geen geweest haar had hadden heb hebben heeft heel hem hen het hier
        hij hoe hun iets ik in is je jij jullie kan kon kunnen maar mag me meer men met mij mijn moet moeten na naar
        naast niet niets nog nu of om omdat onder ons onze ook op over sinds te tegen terwijl tijdens toch toen tot
        tussen u uit uw van veel volgens voor waar want waren was wat we weer wel welke werd werden wie wij wil
        worden wordt zal ze zelf zich zij zijn zo zoals zonder zou zullen""",
    "sv": """
        alla allt andra att av bara blev bli blir blivit de dem den denna deras dess dessa det detta dig din du där
        då efter eftersom eller en enligt er ett finns från får för genom ha hade han hans har henne hennes hon
        honom hos hur här i igen ingen inom inte jag ju kan kommer kunde man med medan mellan men mer mig min mitt
        mot mycket många måste ni nu när någon något några och också om oss på redan samma sedan sig sin sina sitt
        själv ska skulle som så till under upp ur ut utan vad var vara varit varje vi vid vilka vilken vilket vill
        vår våra än är även åt över""",
    "da": """
        af alle alt anden andet andre at bare blev blevet blive bliver da de dem den denne der deres derfor det
        dette dig din disse dog du efter eller en end er et for fordi fra få før gennem ham han hans har havde have
        hende hendes her hos hun hvad hvem hvis hvor hvordan i ifølge ikke ind ingen jeg jo kan kun kunne man mange
        med meget mellem men mens mere mig min mod må ned noget nogle nu når og også om op os over på selv siden sig
        sin sine sit skal skulle som så sådan til ud uden under var ved vi vil ville vores være været""",
    "no": """
        alle alt andre annen annet at av bare ble bli blir blitt da de deg dem den denne der deres derfor det dette
        din disse du eller en enn er et etter for fordi fra få får før gjennom ha hadde ham han hans har henne
        hennes her hos hun hva hvem hvis hvor hvordan i ifølge ikke ikkje ingen inn jeg jo kan kunne man mange med
        meg mellom men mens mer min mot mye må ned noe noen nå når og også om opp oss over på seg selv siden sin
        sine sitt skal skulle slik som så til under ut uten var ved vi vil ville vår være vært å""",
    "fi": """
        aina ei eikä eivät eli emme en ennen että he heidän hyvin hän hänen häntä ilman itse ja jo johon joiden joka
        jolla jonka jopa jos jossa jota jotka jälkeen kaikki kanssa koko koska kuin kuitenkin kuka kun kuten me
        meidän mikä minun minä missä miten mitä mukaan mutta muun myös ne niiden niin niitä noin nyt nämä ole olen
        olisi oli olivat olla olleet ollut on ovat paljon se sekä sen siellä siihen siinä siis siitä sillä sinä
        sitten sitä tai te tuo tämä tämän tässä tästä tätä vaan vai vaikka vain vielä voi voidaan yli""",
    "pl": """
        a aby albo ale ani bardzo bez bo by być był była było były będzie będą co czy dla do gdy gdzie go i ich im
        innych iż ja jak jako je jednak jego jej jest jeszcze jeśli już kiedy kto która które którego której który
        których którym którzy lub ma mają mi między mnie mogą może można mu my na nad nam nas nawet nich nie niej
        nim niż o od on ona one oni oraz po pod podczas ponad przed przez przy również się sobie swoje są ta tak
        takie także tam te tego tej ten też to tu tych tylko tym u w we według więc wszystkie wszystko z za ze
        został została że żeby""",
    "cs": """
        a aby ale ani ano asi až bez bude budou by byl byla byli bylo byly být co což další do ho i jak jako je jeho
        jejich její jen jestli ještě již jsem jsme jsou jste já k kde kdo kdy když ke kterou která které který kteří
        mají mezi mi mohou mu my má mě může na nad ne nebo než není nic nás o od on ona oni po pod podle pokud pouze
        pro proti proto protože před přes při s se si své svůj ta tak také takže tam tato tedy ten tento to toho tom
        tomu toto tu ty této tím u už v ve více však všechny z za zda zde ze či že""",
    "ro": """
        a acea aceasta această acel acest acesta aceste acestei acestui acum ai aici al ale alte am ar are asupra
        atunci au avea aşa așa ca care ce cea cei cel cele chiar cu cum când că către dacă dar de deci decât deja
        despre din dintre doar după ea ei el ele era este eu fi fie fiind foarte fost fără iar la le lor lui mai
        mult multe ne nici noi nu o ori pe pentru peste poate prin până sa sau se spre sub sunt să său toate tot tu
        un unde unei unui va vor îi îl în însă între şi și""",
    "ru": """
        а без более будет будут бы был была были было быть в вам вас весь во вот все всего всех всё вы где да даже
        для до его ее ей если есть еще ещё её же за здесь и из или им их к как какой ко когда которая которого
        которой которые который которых кто ли либо лишь между меня мне может можно мы на над нам нас не него нее
        нет ни ним них но ну о об один однако он она они оно от очень перед по под после потому поэтому при про с
        сам свой своей свою своих себе себя сейчас со среди так также такие такой там те тем теперь то тогда того
        тоже только том тот ты у уже хотя чего чем через что чтобы эта эти этих это этого этой этом этот эту я""",
    "uk": """
        а або адже але б без би був буде були було була бути більше в вже ви вона вони воно все всі від він де для
        до дуже ж же з за зараз зі й його к коли крім лише ми мене мені може можна між на навіть над нас не немає
        них нього ні о однак по при про проте під після саме свого свої свою себе серед та так також там те теж ти
        то того тоді тому тут тільки у хоча хто це цей цих цього цьому ця ці цієї через чи ще що щоб щодо я як яка
        який яких якщо які є і із їх її""",
    "el": """
        ένα έναν ένας έτσι έχει έχουν ή ήδη ήταν ακόμα ακόμη αλλά αν από αυτά αυτές αυτή αυτό αυτός αυτών για γιατί
        δε δεν είναι είχε εγώ εδώ εκεί ενός ενώ επί επίσης η θα κάθε κάτι καθώς και κατά κι μέσα μέχρι μία μας με
        μετά μεταξύ μη μην μια μιας μου μπορεί μόνο να ο οι οποία οποίο οποίος ούτε πιο πολύ που πριν προς πως σας
        σε σου στα στη στην στις στο στον στους τα τη την της τι τις το τον του τους των τώρα χωρίς ως όλα όλοι όμως
        όπου όπως όσο όταν ότι όχι""",
    "tr": """
        ama ancak arasında artık ayrıca aynı bana bazı ben benim beri bile bir biri birçok biz bu buna bunu bunun
        böyle da daha de değil diye diğer eden en eğer fakat gibi göre hem hep her hiç iken ile ilgili ise için
        kadar karşı kendi ki kim mi mu mü mı nasıl ne neden o olan olarak oldu olduğu olduğunu olmak olması olup ona
        onlar onu onun rağmen sadece sen siz sonra tarafından tüm var ve veya ya yani yine yok çok çünkü önce üzere
        üzerine şey şimdi şu""",
    "ar": """
        أما أن أنا أنه أنها أو أي أيضا أيضاً أكثر إذ إذا إلا إلى إليه إن إنه الآن التي الذي الذين الى ان او بأن بعد
        بعض بل به بها بين تكون تلك تم ثم جميع حتى حول حيث حين خلال دون ذلك سوف ضد ضمن على عليه عليها عن عند عندما
        غير فإن فقد فقط في فيما فيه فيها قبل قد كان كانت كل كما كيف لا لدى لقد لكن لم لن له لها لهم لو ليس ما مثل مع
        مما من منذ منه منها نحن نحو هذا هذه هل هم هنا هناك هو هي و وفي وقد وكان ولا ولكن وما ومن وهو وهي يكون يمكن""",
    "fa": """
        آن آنان آنها از است اما او اگر این اینکه با باشد باید بر برای برخی بسیار بعد به بود بودند بوده بی بیش بین تا
        تنها تو حتی خواهد خود داد دارد دارند داشت در درباره دیگر را روی زیرا سوی شد شدن شده شما شود طور ما من می نه
        نیز نیست ها های هر هستند هم همان همه همچنین همین هیچ و ولی وی پس پیش چه چون کرد کردن کرده کند کنند که یا یک""",
    "hi": """
        अगर अपना अपनी अपने अब आप इन इस इसके इसमें इसी इसे उन उनका उनकी उनके उन्हें उन्होंने उस उसके उसे एक एवं ऐसा
        ऐसे और कई कर करता करते करना करने का कि किया किसी की कुछ के को कोई क्या क्योंकि गई गए गया जब जा जाता जाने जिस
        जैसे जो तक तथा तब तो था थी थे दिया द्वारा न नहीं ने पर पहले फिर बहुत बाद भी मैं में यह यहां या ये रहा रही
        रहे लिए लेकिन वह वाले वे सकता सकते सभी साथ से हम ही हुआ हुई हुए है हैं हो होगा होता होने""",
    "id": """
        ada adalah agar akan anda antara apa atas atau bagi bahkan bahwa banyak beberapa begitu belum bisa bukan
        dalam dan dapat dari demikian dengan di dia hal hanya harus hingga ia ini itu jadi jika juga kalau kami
        karena ke kemudian kepada ketika kita lagi lain lalu lebih maka masih melalui menjadi menurut mereka
        merupakan namun oleh pada para pun saat saja sama sampai sangat saya sebagai sebelum sebuah secara sedang
        sehingga sejak selama semua sendiri seorang seperti serta setelah suatu sudah tak tanpa tapi telah tentang
        terhadap tersebut tetapi tidak untuk yaitu yakni yang""",
    "zh": """
        一 一个 一些 一样 一直 一种 上 下 不 不仅 不会 不是 不能 不过 与 且 个 中 为 为了 之 之一 之前 之后 之间 也
        了 于 于是 人 什么 从 他 他们 以 以上 以及 们 任何 会 但 但是 作为 你 你们 使 其 其中 其他 其实 再 则 到 即
        却 又 及 另外 只 只是 只有 只要 可 可以 可能 各 同时 后 向 吗 吧 呢 和 啊 因 因为 因此 在 地 她 如 如何 如果
        它 它们 对 对于 将 就 就是 已 已经 并 并且 应该 当 很 很多 得 怎么 我 我们 或 或者 所 所以 所有 才 把 接着
        时 是 是否 更 最 有 有些 来 此 此外 每 比 没 没有 然后 然而 由 由于 的 目前 着 而 而且 而是 能 能够 自己 至
        虽然 被 要 让 该 说 还 还是 还有 这 这个 这么 这些 这是 这样 这种 这里 进行 通过 那 那么 那个 那些 都 非常
        等 给 过 這 個 們 為 與 於 說 對 從 還 會 來 沒有 我們 他們 這個 因為""",
    "ja": """
        あの あり ある あるいは い いう いる う および か から が ここ こと この これ これら さ さらに し しかし
        する せ そこ そして その それ た ため たり だ だけ だっ て で でき できる でし です でも と という として
        とも な ない なお なかっ ながら なく なっ など なら なり なる に において について にて によって により
        による の ので のみ は ば へ ほか ほど まし ます ませ また または まで も もの や よう より ら られ られる
        れ れる を ん""",
    "ko": """
        가 같은 것 것으로 것은 것을 것이 것이다 과 그 그것 그래서 그러나 그런 그리고 는 대한 대해 더 도 된 된다 될
        등 따라 때 때문에 또 또는 또한 로 를 모든 및 수 아니라 않고 않는 않은 없는 없다 에 에서 와 우리 위한 위해
        으로 은 을 의 이 이러한 이런 이번 이후 있는 있다 있었다 있을 저 중 통해 하고 하는 하며 하지만 한 한다 할
        함께 했다""",
}

STOP_WORDS: dict[str, frozenset[str]] = {
    language: frozenset(words.split()) for language, words in _WORDS_BY_LANGUAGE.items()
}
