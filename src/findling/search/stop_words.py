"""The default stop words. They weigh less in `best`, and are never left out of the index."""

STOP_WORDS = {
    "dutch": """
        aan al als bij dan dat de deze die dit door een en er had hebben heeft het hij hoe ik in
        is je kan maar met mijn na naar niet nog of om ook op over te tot uit van voor waar waarom
        wanneer was wat we welke werd wie wordt ze zich zij zijn zo
    """,
    "english": """
        a about above after again against all also am among an and another any anyone anything are
        as at be because been before being below between both but by can cannot could did do does
        doing done down during each either else etc ever every few for from further had has have
        having he her here hers herself him himself his how however i if in into is it its itself
        just many may me might more most much must my myself neither no nor not of off on once
        only onto or other others ought our ours ourselves out over own per please rather s same
        shall she should since so some someone something such t than that the their theirs them
        themselves then there therefore these they this those though through thus to too toward
        towards under until up upon us very via was we were what whatever when where whether which
        while who whom whose why will with within without would yet you your yours yourself
    """,
    "french": """
        à au aux avec c ce ces cet cette combien comment d dans de des du elle elles en est et
        était être il ils j je l la le les leur leurs lui m ma mais me mes mon n ne nous on ont ou
        par pas pour pourquoi qu quand que quel quelle quelles quels qui quoi s sa se ses si sont
        sur t te tu un une vous y
    """,
    "german": """
        aber alle als am an auch auf aus bei bin bis da damit dann das dass dem den denn der des
        die dies diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines
        er es für hat hatte haben ich ihr ihre im in ist kann können man mein mit nach nicht noch
        nur ob oder sein seine sich sie sind so über um und unter viele vom von vor wann war waren
        warum was welche welchem welchen welcher welches wem wen wenn wer werden wie wir wird wo
        wurde wurden zu zum zur
    """,
    "italian": """
        a ai al alla alle anche che chi ci come con cosa da dal dalla degli dei del della delle di
        dove e ed era gli ha hanno i il in io l la le lo ma mi ne nel nella non o per perché più
        quale quali quando quanto questa questo se si sono su sua sul suo tra un una uno
    """,
    "portuguese": """
        a ao aos as com como da das de do dos e ela ele eles em entre era essa esse esta este eu
        foi foram há isso mais mas me meu na não nas no nos o onde os ou para pela pelo por porque
        qual quais quando quanto que quem se sem ser seu sobre sua são também tem um uma
    """,
    "spanish": """
        a al algo algún alguna como con cual cuales cuando cuánta cuántas cuánto cuántos de del
        desde donde el ella ellos en entre era eran es esa ese eso esta están este esto estos fue
        fueron ha había han hay la las le les lo los más me mi muy ni no nos o para pero por
        porque que quien quienes se ser si sin sobre son su sus también te tiene tu un una uno
        unos y ya yo
    """,
}
