"""A result's JSON as the trail holds it: compressed, and byte for byte as it was published."""

import zlib

# What most decisions have in common, for the compressor to refer to. It is part of the format.
DICTIONARY = (
    b'{"schema":1,"id":"","text":"","truncated":false,"judged":[[0,]],"argument":null,"meta":null,'
    b'"model":{"name":"","id":""},"label":"","labels":[""],"parent":null,"confidence":0.9,"support":0.,'
    b'"abstained":false,"doubts":[],"scores":{"":0.000},"explanation":{"text":"I think \\"\\" is  since '
    b'it is similar to \\"\\", although it resembles \\"\\", which is ","phrases":["I think ",'
    b'{"of":"text"}," is  since it is similar to ",{"of":"landmark","landmark":},", and all five examples '
    b'in the evidence agree."],'
    b'"style":"contrastive","ranking":"analogy","about":"","accepted":true,"contrast":"","supporting":[{'
    b'"tree":null}],"opposing":[],"nearest":[],"evidence":[{"landmark":"tree":null}],"remainder":0.0,'
    b'"reasons":[],"threshold":null,"names":{}},"frames":[],"unsure":[],"tree":null,"source":{"topic":'
    b'"likewise.sentences","partition":0,"offset":,"timestamp":"20Z"},"decided_at":"20Z","task":"label"}'
    b'{"landmark":,"id":null,"text":"","excerpt":null,"example":"","private":false,"kind":"example",'
    b'"argument":null,"label":"","labels":[""],"share":0.0,"relevance":0.0,"similarity":0.,'
    b'"usual_similarity":0.1,"words":[{"text":"","spans":[[0,]],"contribution":0.0},{"text":"'
    b'}],"matches":[{"word":"","span":[0,],"landmark_word":"","landmark_span":[0,],"contribution":0.0},'
    b'{"word":"}],"passage":[0,],"landmark_passage":[0,],"tree":null},{"landmark":'
)


def packed(body: str) -> bytes:
    compressor = zlib.compressobj(zdict=DICTIONARY)
    return compressor.compress(body.encode()) + compressor.flush()


def unpacked(stored: bytes | str) -> str:
    """Feedback and receipts are stored as text, and so were the results before format 9."""
    if isinstance(stored, str):
        return stored
    return zlib.decompressobj(zdict=DICTIONARY).decompress(stored).decode()
