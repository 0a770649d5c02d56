import { readTools, type ConversionOptions, type DocumentTools } from './document-tools.ts';

export interface ConversionJob {
  bytes: Uint8Array;
  options: ConversionOptions;
}

/** @public Called by piscina for each job. */
export default function runConversionJob({ bytes, options }: ConversionJob): Promise<DocumentTools> {
  return readTools(bytes, options);
}
