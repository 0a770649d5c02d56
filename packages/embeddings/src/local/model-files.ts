import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fetch, type Dispatcher } from 'undici';

/** In order of preference. The quantized graph is the fastest and a quarter of the size. */
const WEIGHT_FILES = ['onnx/model_quantized.onnx', 'onnx/model.onnx', 'model.onnx', 'model.safetensors'];
const SUPPORT_FILES = ['config.json', 'tokenizer_config.json', 'tokenizer.json'];
const POOLING_FILE = '1_Pooling/config.json';
const MIN_PROGRESS_REPORT_BYTES = 5_000_000;

export interface Downloader {
  openDispatcher(): Dispatcher;
  onProgress(message: string): void;
}

export interface Download extends Downloader {
  readonly name: string;
  readonly directory: string;
  readonly signal: AbortSignal;
}

export function findWeightsFile(directory: string): string | undefined {
  return WEIGHT_FILES.map((file) => join(directory, file)).find((path) => existsSync(path));
}

/**
 * Downloads a model from Hugging Face unless it is cached. The weights are written last and mark a complete download.
 */
export async function downloadModel(download: Download): Promise<void> {
  if (findWeightsFile(download.directory)) return;
  for (const file of SUPPORT_FILES) {
    if (!(await downloadFile(download, file))) throw new Error(`Hugging Face has no ${file} for ${download.name}`);
  }
  await downloadFile(download, POOLING_FILE);
  for (const file of WEIGHT_FILES) if (await downloadFile(download, file)) return;
  throw new Error(`${download.name} has none of ${WEIGHT_FILES.join(', ')}`);
}

async function downloadFile(download: Download, file: string): Promise<boolean> {
  const { HF_ENDPOINT: hub = 'https://huggingface.co', HF_TOKEN: token } = process.env;
  const dispatcher = download.openDispatcher();
  const path = join(download.directory, file);
  // Several processes may share the cache.
  const partialPath = `${path}.${randomUUID()}.partial`;
  try {
    const response = await fetch(`${hub.replace(/\/$/, '')}/${download.name}/resolve/main/${file}`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      signal: download.signal,
      dispatcher,
    });
    if (response.status === 404) return false;
    if (!response.ok) throw new Error(`Hugging Face returned HTTP ${response.status} for ${download.name}`);
    const size = Number(response.headers.get('content-length'));
    await mkdir(dirname(path), { recursive: true });
    await pipeline(reportProgress(response.body!, size, download), createWriteStream(partialPath));
    await rename(partialPath, path);
    return true;
  } finally {
    await Promise.all([rm(partialPath, { force: true }), dispatcher.destroy()]);
  }
}

async function* reportProgress(
  body: AsyncIterable<Uint8Array>,
  size: number,
  download: Download,
): AsyncIterable<Uint8Array> {
  let receivedBytes = 0;
  let reportedPercent = -1;
  for await (const chunk of body) {
    receivedBytes += chunk.length;
    const percent = Math.floor((receivedBytes / size) * 4) * 25;
    if (size >= MIN_PROGRESS_REPORT_BYTES && percent > reportedPercent && percent <= 100) {
      download.onProgress(`Downloading ${download.name}: ${percent}% of ${Math.round(size / 1e6)} MB`);
      reportedPercent = percent;
    }
    yield chunk;
  }
}
