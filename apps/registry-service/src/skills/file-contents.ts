import { isUtf8 } from 'node:buffer';
import { lookup } from 'mime-types';
import type { BundleFile } from './bundle/bundle.ts';

function isText(content: Uint8Array): boolean {
  return isUtf8(content) && !content.includes(0);
}

/** `content` determines whether the file is text, because extensions are ambiguous: `.ts` is also a video format. */
export function detectMimeType({ path, content }: BundleFile): string {
  const extensionType = lookup(path);
  if (!isText(content))
    return extensionType && !extensionType.startsWith('text/') ? extensionType : 'application/octet-stream';
  return extensionType && /^text\/|json|xml|yaml/.test(extensionType) ? extensionType : 'text/plain';
}

export type ResourceContents = { uri: string; mimeType: string } & ({ text: string } | { blob: string });

/** Converts `file` to MCP resource contents. The byte-order mark and line endings are preserved to match its digest. */
export function toResourceContents(uri: string, file: BundleFile): ResourceContents {
  const bytes = Buffer.from(file.content);
  return {
    uri,
    mimeType: detectMimeType(file),
    ...(isText(bytes) ? { text: bytes.toString() } : { blob: bytes.toString('base64') }),
  };
}
