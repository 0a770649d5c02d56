import { PbfWriter } from 'pbf';

/** A float tensor whose data is stored in an external file. */
export interface ExternalTensor {
  readonly file: string;
  readonly shape: readonly number[];
  readonly offset: number;
  readonly length: number;
}

type Message = readonly (readonly [field: number, value: string | number | { readonly float: number } | Message])[];

const FLOAT = 1;
const INT64 = 7;
const CONTRIB_DOMAIN = 'com.microsoft';

/** Writes an ONNX model. The numbers are the fields of `onnx.proto`. */
export class OnnxGraph {
  private readonly fields: Message[number][] = [[2, 'model']];

  addIntegerInput(name: string): string {
    this.fields.push([11, createValueInfo(name, INT64)]);
    return name;
  }

  addWeight(name: string, { file, shape, offset, length }: ExternalTensor): string {
    const externalData = Object.entries({ location: file, offset, length }).map(
      ([key, value]) =>
        [
          13,
          [
            [1, key],
            [2, String(value)],
          ],
        ] as const,
    );
    this.fields.push([
      5,
      [...shape.map((size) => [1, size] as const), [2, FLOAT], [8, name], ...externalData, [14, 1]],
    ]);
    return name;
  }

  /** Adds a node with a standard operator and returns the name of its output. */
  apply(operator: string, inputs: readonly string[], attributes: Record<string, number> = {}): string {
    return this.addNode('', operator, inputs, attributes);
  }

  /** Adds a node with an ONNX Runtime contrib operator and returns the name of its output. */
  applyContrib(operator: string, inputs: readonly string[], attributes: Record<string, number> = {}): string {
    return this.addNode(CONTRIB_DOMAIN, operator, inputs, attributes);
  }

  encode(output: string): Uint8Array {
    const writer = new PbfWriter();
    writeMessage(
      [
        [1, 9],
        [7, [...this.fields, [12, createValueInfo(output, FLOAT)]]],
        [8, [[2, 20]]],
        [
          8,
          [
            [1, CONTRIB_DOMAIN],
            [2, 1],
          ],
        ],
      ],
      writer,
    );
    return writer.finish();
  }

  private addNode(
    domain: string,
    operator: string,
    inputs: readonly string[],
    attributes: Record<string, number>,
  ): string {
    const output = `${operator}_${this.fields.length}`;
    const attributeFields = Object.entries(attributes).map(([name, value]): Message[number] =>
      Number.isInteger(value)
        ? [
            5,
            [
              [1, name],
              [3, value],
              [20, 2],
            ],
          ]
        : [
            5,
            [
              [1, name],
              [2, { float: value }],
              [20, 1],
            ],
          ],
    );
    this.fields.push([
      1,
      [...inputs.map((input) => [1, input] as const), [2, output], [4, operator], ...attributeFields, [7, domain]],
    ]);
    return output;
  }
}

function createValueInfo(name: string, elementType: number): Message {
  return [
    [1, name],
    [2, [[1, [[1, elementType]]]]],
  ];
}

function writeMessage(message: Message, writer: PbfWriter): void {
  for (const [field, value] of message) {
    if (typeof value === 'string') writer.writeStringField(field, value);
    else if (typeof value === 'number') writer.writeVarintField(field, value);
    else if ('float' in value) writer.writeFloatField(field, value.float);
    else writer.writeMessage(field, writeMessage, value);
  }
}
