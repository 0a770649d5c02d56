import { Divider, Group, Image, Stack, Switch, Text } from '@mantine/core';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/json';
import { useState, type ReactNode } from 'react';
import { CodeBlock } from '../ui/code-block.tsx';
import { formatDuration, formatJson } from '../ui/format.ts';
import { Status } from '../ui/data-display.tsx';
import type { TimedCallResult } from './call-tool.ts';

const MEDIA_TYPE = /^(image|audio)\/[\w.+-]+$/;

function indentIfJson(text: string): string {
  try {
    return /^\s*[[{]/.test(text) ? formatJson(parseJson(text)) : text;
  } catch {
    return text;
  }
}

/** Renders resource links as text, so that the browser never fetches a URL supplied by an upstream. */
function Block({ block }: { block: JsonObject }): ReactNode {
  const { text, data, blob, mimeType } = isJsonObject(block.resource) ? block.resource : block;
  const bytes = data ?? blob;
  if (typeof text === 'string') return <CodeBlock label="Text result" text={indentIfJson(text)} />;
  if (typeof bytes !== 'string' || typeof mimeType !== 'string' || !MEDIA_TYPE.test(mimeType)) {
    return <CodeBlock label="Other content" text={formatJson(block)} />;
  }
  const source = `data:${mimeType};base64,${bytes}`;
  if (mimeType.startsWith('audio')) return <audio controls src={source} aria-label="Audio result" />;
  return (
    <Image
      src={source}
      alt="Image result"
      w="auto"
      maw="100%"
      mah={420}
      fit="contain"
      radius="sm"
      style={{ alignSelf: 'flex-start' }}
    />
  );
}

export function CallResult({ result, durationMs }: TimedCallResult): ReactNode {
  const [raw, setRaw] = useState(false);
  const { content = [], structuredContent, isError } = result;
  const structured =
    structuredContent === undefined || structuredContent === null ? undefined : formatJson(structuredContent);
  const isRepeated = content.some(({ text }) => typeof text === 'string' && indentIfJson(text) === structured);
  return (
    <Stack gap="xs">
      <Divider />
      <Group gap="sm">
        <Status color={isError ? 'red' : 'teal'}>{isError ? 'The call failed' : 'Succeeded'}</Status>
        <Text size="sm" c="dimmed" mr="auto">
          {formatDuration(durationMs)}
        </Text>
        <Switch
          size="xs"
          label="Raw response"
          checked={raw}
          onChange={(event) => setRaw(event.currentTarget.checked)}
        />
      </Group>
      {raw ? (
        <CodeBlock label="Raw response" text={formatJson(result)} />
      ) : (
        <>
          {content.map((block, index) => (
            <Block key={index} block={block} />
          ))}
          {structured && !isRepeated && <CodeBlock label="Structured result" text={structured} />}
        </>
      )}
    </Stack>
  );
}
