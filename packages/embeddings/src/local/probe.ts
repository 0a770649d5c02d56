import type { ModelTraits } from '../model.ts';

const QUERIES = ['play some jazz', 'convert miles to kilometres', 'send an email', '发送电子邮件', '이메일 보내기'];
const PASSAGES = ['Sends an email.', 'Gives the weather forecast for a city.', 'Deletes a row from a table.'];
const MIN_TRANSLATION_MARGIN_RATIO = 0.5;

interface ProbedModel {
  embedQueries(texts: readonly string[]): Promise<Float32Array[]>;
  embedDocuments(documents: readonly (readonly string[])[]): Promise<Float32Array[]>;
}

/** Measures a model's traits on sample sentences, so that no table of known models is needed. */
export async function probeTraits(model: ProbedModel): Promise<ModelTraits> {
  const queries = await model.embedQueries(QUERIES);
  const passages = await model.embedDocuments(PASSAGES.map((passage) => [passage]));
  const similarities = queries.map((query) =>
    passages.map((passage) => query.reduce((sum, value, index) => sum + value * passage[index]!, 0)),
  );
  const unrelated = similarities.slice(0, 2).flat();
  const [english, ...translations] = similarities.slice(2).map(([email, ...others]) => email! - Math.max(...others));
  return {
    unrelatedSimilarity: unrelated.reduce((sum, value) => sum + value) / unrelated.length,
    multilingual: translations.every((margin) => margin > english! * MIN_TRANSLATION_MARGIN_RATIO),
  };
}
