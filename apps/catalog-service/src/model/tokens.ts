/** The usual estimate for JSON and English. No tokenizer fits every model. */
export const CHARACTERS_PER_TOKEN = 4;
