"""Lexical semantic probes after Lake & Murphy. Only defaults are here, so the import is fast."""

BERT = "google-bert/bert-large-uncased"
GPT2 = "openai-community/gpt2"
RESNET = "microsoft/resnet-50"
SENTENCE_ENCODER = "sentence-transformers/all-mpnet-base-v2"
NEIGHBOUR_COUNT = 10
