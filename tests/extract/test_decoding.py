from findling.decoding import decode_text


def test_a_stray_byte_leaves_ascii_words_readable():
    line = "周末我们去湖边钓鱼。 error at walrus\n".encode()
    assert decode_text(line * 25 + b"\xff" + line * 25).count("error at walrus") == 50
