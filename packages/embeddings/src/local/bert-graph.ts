import { OnnxGraph } from './onnx-graph.ts';

export interface BertConfig {
  readonly model_type: string;
  readonly hidden_act: string;
  readonly num_hidden_layers: number;
  readonly num_attention_heads: number;
  readonly layer_norm_eps: number;
}

type SafetensorsHeader = Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }>;

/** An ONNX graph of a BERT encoder over a safetensors file, for models that are published without a graph. */
export function buildBertGraph(config: BertConfig, file: string, safetensors: Buffer): Uint8Array {
  if (config.model_type !== 'bert' || config.hidden_act !== 'gelu') {
    throw new Error(`A ${config.model_type} model needs an ONNX export; only BERT is read from safetensors`);
  }
  const dataStart = 8 + Number(safetensors.readBigUInt64LE(0));
  const header = JSON.parse(safetensors.toString('utf8', 8, dataStart)) as SafetensorsHeader;
  const graph = new OnnxGraph();

  const addWeight = (name: string): string => {
    const tensor = header[name] ?? header[`bert.${name}`];
    if (tensor?.dtype !== 'F32') throw new Error(`${file} has no 32-bit tensor ${name}`);
    const [start, end] = tensor.data_offsets;
    return graph.addWeight(name, { file, shape: tensor.shape, offset: dataStart + start, length: end - start });
  };
  const add = (left: string, right: string): string => graph.apply('Add', [left, right]);
  const addDense = (input: string, name: string): string =>
    add(
      graph.apply('MatMul', [input, graph.apply('Transpose', [addWeight(`${name}.weight`)])]),
      addWeight(`${name}.bias`),
    );
  const addLayerNorm = (input: string, name: string): string =>
    graph.apply(
      'LayerNormalization',
      [input, addWeight(`${name}.LayerNorm.weight`), addWeight(`${name}.LayerNorm.bias`)],
      {
        epsilon: config.layer_norm_eps,
      },
    );
  const addEmbeddingLookup = (table: string, input: string): string =>
    graph.apply('Gather', [addWeight(`embeddings.${table}_embeddings.weight`), graph.addIntegerInput(input)]);

  const tokens = add(addEmbeddingLookup('word', 'input_ids'), addEmbeddingLookup('token_type', 'token_type_ids'));
  let hidden = addLayerNorm(add(tokens, addEmbeddingLookup('position', 'position_ids')), 'embeddings');
  for (let layerIndex = 0; layerIndex < config.num_hidden_layers; layerIndex++) {
    const layer = `encoder.layer.${layerIndex}`;
    const projections = ['query', 'key', 'value'].map((part) => addDense(hidden, `${layer}.attention.self.${part}`));
    const attended = graph.applyContrib('MultiHeadAttention', projections, { num_heads: config.num_attention_heads });
    hidden = addLayerNorm(
      add(addDense(attended, `${layer}.attention.output.dense`), hidden),
      `${layer}.attention.output`,
    );
    const intermediate = graph.apply('Gelu', [addDense(hidden, `${layer}.intermediate.dense`)]);
    hidden = addLayerNorm(add(addDense(intermediate, `${layer}.output.dense`), hidden), `${layer}.output`);
  }
  return graph.encode(hidden);
}
