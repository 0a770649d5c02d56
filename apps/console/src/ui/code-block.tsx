import { ActionIcon, Box, CopyButton, Text } from '@mantine/core';
import { IconCheck, IconCopy } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { formatCountWithNoun } from './format.ts';

// A result may be 32 MiB, which a browser takes many seconds to lay out.
const MAX_VISIBLE_CHARACTERS = 100_000;

export function CodeBlock({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <Box pos="relative">
      <pre className="code-block" role="group" aria-label={label} tabIndex={0}>
        {text.slice(0, MAX_VISIBLE_CHARACTERS)}
      </pre>
      {text.length > MAX_VISIBLE_CHARACTERS && (
        <Text size="xs" c="dimmed" mt={4}>
          {formatCountWithNoun(text.length - MAX_VISIBLE_CHARACTERS, 'more character')} not shown. Copying takes all of
          it.
        </Text>
      )}
      {/* Browsers offer the clipboard only over HTTPS and on localhost. */}
      {isSecureContext && (
        <CopyButton value={text}>
          {({ copied, copy }) => (
            <ActionIcon
              pos="absolute"
              top={8}
              right={8}
              variant="default"
              onClick={copy}
              aria-label={copied ? 'Copied' : `Copy: ${label}`}
            >
              {copied ? <IconCheck size={16} /> : <IconCopy size={16} />}
            </ActionIcon>
          )}
        </CopyButton>
      )}
    </Box>
  );
}
