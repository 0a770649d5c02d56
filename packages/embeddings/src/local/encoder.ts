import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { computeNormalizedSum } from '../vectors.ts';
import { buildBertGraph, type BertConfig } from './bert-graph.ts';
import { findWeightsFile } from './model-files.ts';

export interface EncoderOptions {
  readonly directory: string;
  readonly maxTokens: number;
  readonly threads: number;
  readonly pooling?: 'mean' | 'cls';
}

export interface Encoder {
  encode(text: string): Promise<Float32Array>;
}

/** Bounds the tokenizer's input. Few tokens are longer, so the remaining text would exceed `maxTokens` anyway. */
const CHARACTERS_PER_TOKEN = 12;

/**
 * Loads a sentence embedding model. Texts are encoded one at a time: batching is no faster on a CPU, and with a
 * quantized model it makes a text's vector depend on the rest of the batch.
 */
export async function loadEncoder({ directory, maxTokens, threads, pooling }: EncoderOptions): Promise<Encoder> {
  const weights = findWeightsFile(directory);
  if (!weights) throw new Error(`${directory} has no model.onnx or model.safetensors`);
  const read = async <Json extends object>(file: string): Promise<Json> =>
    JSON.parse(await readFile(join(directory, file), 'utf8')) as Json;
  const tokenizer = new Tokenizer(await read('tokenizer.json'), await read('tokenizer_config.json'));
  const poolingConfig = existsSync(join(directory, '1_Pooling/config.json'))
    ? await read<{ pooling_mode_cls_token?: boolean }>('1_Pooling/config.json')
    : {};
  const usesFirstToken = pooling ? pooling === 'cls' : poolingConfig.pooling_mode_cls_token;

  const options = { intraOpNumThreads: threads, interOpNumThreads: 1, logSeverityLevel: 3 } as const;
  let session: InferenceSession;
  if (weights.endsWith('.onnx')) session = await InferenceSession.create(weights, options);
  else {
    const file = { path: basename(weights), data: await readFile(weights) };
    const graph = buildBertGraph(await read<BertConfig>('config.json'), file.path, file.data);
    session = await InferenceSession.create(graph, { ...options, externalData: [file] });
  }

  return {
    async encode(text) {
      const { ids } = tokenizer.encode(text.slice(0, maxTokens * CHARACTERS_PER_TOKEN).toWellFormed());
      // Truncate to `maxTokens`, keeping the final separator token.
      if (ids.length > maxTokens) ids.splice(maxTokens - 1, ids.length - maxTokens);
      const feeds = Object.fromEntries(session.inputNames.map((name) => [name, createInputTensor(name, ids)]));
      const { data, dims } = (await session.run(feeds))[session.outputNames[0]!]!;
      const width = dims.at(-1)!;
      const rows = Array.from({ length: usesFirstToken ? 1 : data.length / width }, (_, row) =>
        (data as Float32Array).subarray(row * width, (row + 1) * width),
      );
      return computeNormalizedSum(rows);
    },
  };
}

function createInputTensor(name: string, ids: readonly number[]): Tensor {
  const values = ids.map((id, position) => ({ input_ids: id, position_ids: position, attention_mask: 1 })[name] ?? 0);
  return new Tensor('int64', BigInt64Array.from(values, BigInt), [1, ids.length]);
}
