"""What is known by its form, and needs no pipeline. All the people are made up."""

import pytest

from likewise.text.masking import mask, without_secrets

NUMBERS_AND_CONTACTS = [
    ("Mail jo.o'neil+x@mail.example.co.uk.", "Mail [email]."),
    ("mira dot holt at example dot org or mira[at]example[dot]org", "[email] or [email]"),
    ("Call +44 (0)20 7946 0958 or (555) 010-4477!", "Call [number] or [number]!"),
    ("555.010.4477, 555-0104 and 0170/1234567", "[number], [number] and [number]"),
    (
        "card 4111 1111 1111 1111, 4111-1111-1111-1111, no4111111111111111",
        "card [number], [number], no[number]",
    ),
    ("2012 1999 2001 4242 and 1999-2004-4242-4242", "[number] and [number]"),
    ("4111,1111,1111,1111 or 4111_1111_1111_1111", "[number] or [number]"),
    ("commit 3f2a1234567c8912345e9-827 and deadbeef12", "commit [code] and deadbeef12"),
    ("550e8400-e29b-41d4-a716-446655440000, ORD-12345678", "[code], ORD-[number]"),
    ("See https://example.org/a/12345678?b=1. Or www.example.org/b", "See [url]. Or www.example.org/b"),
    ("(https://example.org/?to=jo@example.org)", "([url])"),
    ("req-1234567c-8901234e9-827 id_550e8400-e29b-41d4-a716-446655440000", "[code] [code]"),
    ("sk_live_1234567890abcdefghij at example.org/orders/12345678/x", "[code] at [url]"),
    ("with username jsmith84 today", "with username [code] today"),
    ("IBAN GB29 NWBK 6016 1331 9268 19", "IBAN [number]"),
    ("$1,250,000.50 for order 12345", "$1,250,000.50 for order [number]"),
    ("my order (48812), or orders 48813 and 48814", "my order ([number]), or orders [number] and [number]"),
    ("Ticket #4412, booking reference QXJRPL", "Ticket #[number], booking reference [code]"),
    ("sort code 20-45-67, date of birth: 01/02/1990", "sort code [number], date of birth: [number]"),
    ("Meine Bestellnummer ist A-10293.", "Meine Bestellnummer ist [code]."),
    ("订单号48812还没发货", "订单号[number]还没发货"),
]
SECRETS = [
    ("My password is Sunflower22! and it fails", "My password is [password] and it fails"),
    ("My password is sunshine, which worked", "My password is [password], which worked"),
    ("password: 'blue horse battery'", "password: '[password]'"),
    ("I use Hunter22x as my password", "I use [password] as my password"),
    ("Mein Passwort lautet Sommer2024.", "Mein Passwort lautet [password]."),
    ("我的密码是abc12345。", "我的密码是[password]。"),
    ("Password:\nMaple-Tree-88", "Password:\n[password]"),
    ("My password is correct horse battery staple.", "My password is [password]."),
    ("My passcode's 9944, gate code 7731#", "My passcode's [password], gate code [password]#"),
    ("My security answer is Fluffy.", "My security answer is [password]."),
    ("I changed my password to bluewhale and it fails", "I changed my password to [password] and it fails"),
    ("My new password, Xy7!kq92, is refused.", "My new password, [password], is refused."),
    ("my pin is 4821", "my pin is [password]"),
    ("Visa ending 4242, exp 12/27, CVC: 123", "Visa ending [card], exp [card], CVC: [card]"),
    ("The security code on my card is 737", "The security code on my card is [card]"),
]
ENCODED = [
    ("<p>4111&nbsp;1111&nbsp;1111&nbsp;1111, jo&#64;example.org</p>", "<p>[number], [email]</p>"),
    ("<blockquote>jo<wbr>@example.<wbr>org</blockquote>", "<blockquote>[email]</blockquote>"),
    ('<a href="mailto:jo@example.org">write</a>', '<a href="mailto:[email]">write</a>'),
    ("<p>At 12&nbsp;Larch Street<br>Oxford OX1 4AP</p>", "<p>At [address]</p>"),
    ("Regards,\nJ=C3=BCrgen M=C3=BCl=\nler\nmira=40example.org", "Regards,\n[name]\n[email]"),
    ("card 4111 1111 11=\r\n11 1111", "card [number]"),
]
ADDRESSES = [
    "14 Larch Close\nHeadingley\nLeeds LS6 2QT",
    "22 acacia avenue, bristol bs1 4dj",
    "Flat 3, 27 Queen's Road, Brighton BN1 3XA",
    "Rose Cottage Lane, Little Snoring, Norfolk NR21 0AB",
    "1600 Maple Hill Dr., Apt 4B, Springfield, IL 62704",
    "4512 NW 23rd Ave #12\nPortland OR 97210-1234\nUSA",
    "123 MAIN ST APT 4 SPRINGFIELD IL 62704",
    "P.O. Box 446, Salem, OR 97301",
    "Lindenstraße 12a, 10969 Berlin",
    "Am Alten Markt 5\n50667 Köln",
    "goethestr. 4 in 80336 münchen",
    "12 rue des Lilas, 75011 Paris",
    "Kerkstraat 14, 1017 GC Amsterdam",
    "北京市朝阳区建国路88号3号楼502室",
]
HARMLESS = [
    "My password is eight characters long. My password is quite long enough.",
    "My password is far too short. My password is case sensitive, and my password is no longer valid.",
    "I sent my password to support. The password is in the letter. My password, however, works.",
    "The password is one of those things. Password: reset link broken. My password's expired.",
    "On 2024-03-01 10:30 or 1.3.2024, in 1939-1945, $1,250,000.50",
    "I ordered 12000 units for £1,299.00, and got error 404 at 1024x768 in version 10.2.1456",
    "My password is not working. The password is expired. My contract expires 09/28.",
    "It is a 5 minute drive. I paid 20 dollars on the street. Use 2 way auth.",
    "go to the kitchen and bring 2 cups to the living room",
    "See https://shop.example/help/returns",
    "Ich warte seit 3 Wochen, 2000 Kunden auch. Parkplatz 12 ist frei.",
    "明天北京的天气怎么样。3月5号下午提醒我坐地铁2号线",
    "",
]


@pytest.mark.parametrize(("text", "masked"), NUMBERS_AND_CONTACTS + SECRETS + ENCODED)
def test_masking(text, masked):
    assert mask(text) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize("address", ADDRESSES)
def test_an_address_is_masked_whole_and_alone(address):
    assert mask(f"It is for {address}. Nobody was home.") == "It is for [address]. Nobody was home."
    assert mask(f"{address}\nParcels go missing") == "[address]\nParcels go missing"


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(("text", "masked"), SECRETS)
def test_without_secrets_leaves_all_else(text, masked):
    rest = "Mira Holt, mira@example.org, order 48812345\n"
    assert without_secrets(rest + text) == rest + masked
