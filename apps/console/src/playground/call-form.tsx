import { Select, Stack, Switch, Text, Textarea, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { parseJson, type JsonObject } from '@toolgate/json';
import { useState, type ReactNode } from 'react';
import { INLINE_ERROR } from '../api/query-client.ts';
import { useSession } from '../session/session.ts';
import { Form, Submit } from '../ui/form.tsx';
import { formatJson } from '../ui/format.ts';
import { CallResult } from './call-result.tsx';
import { callTool } from './call-tool.ts';
import { parseArguments, createFields, formatFieldTexts, type Field } from './schema-fields.ts';

const MONOSPACE = { input: 'monospace' };

function FieldInput({
  field,
  text,
  onChange,
}: {
  field: Field;
  text: string;
  onChange: (text: string) => void;
}): ReactNode {
  const { name, kind, choices, required, description, placeholder } = field;
  const shared = { label: name, required, description, placeholder };
  if (kind === 'choice') {
    const data = choices.map((value) => ({ value, label: value.startsWith('"') ? String(parseJson(value)) : value }));
    return (
      <Select
        {...shared}
        data={data}
        clearable
        searchable
        limit={100}
        value={text || null}
        onChange={(value) => onChange(value ?? '')}
      />
    );
  }
  if (kind === 'number') {
    return (
      <TextInput
        {...shared}
        inputMode="decimal"
        value={text}
        onChange={(event) => onChange(event.currentTarget.value)}
      />
    );
  }
  return (
    <Textarea
      {...shared}
      autosize
      maxRows={10}
      classNames={kind === 'json' ? MONOSPACE : undefined}
      value={text}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}

interface Props {
  name: string;
  schema: JsonObject;
  suggested?: JsonObject;
  verb?: string;
}

/** Calls a tool, an agent or a skill with the signed-in key. */
export function CallForm({ name, schema, suggested = {}, verb = 'Call' }: Props): ReactNode {
  const session = useSession();
  const fields = createFields(schema);
  const [texts, setTexts] = useState(() => formatFieldTexts(fields, suggested));
  const [json, setJson] = useState<string>();
  const call = useMutation({
    ...INLINE_ERROR,
    mutationFn: () => callTool(session, name, json === undefined ? parseArguments(fields, texts) : parseJson(json)),
  });
  const switchEditor = useMutation({
    mutationFn: async (toJson: boolean) => {
      if (!toJson) setTexts(formatFieldTexts(fields, { ...(parseJson(json || '{}') as JsonObject) }));
      setJson(toJson ? formatJson(parseArguments(fields, texts)) : undefined);
    },
  });

  return (
    <Stack>
      <Form onSubmit={call.mutate}>
        {json === undefined ? (
          fields.map((field) => (
            <FieldInput
              key={field.name}
              field={field}
              text={texts.get(field.name) ?? ''}
              onChange={(text) => setTexts(new Map(texts).set(field.name, text))}
            />
          ))
        ) : (
          <Textarea
            label="Arguments"
            autosize
            minRows={4}
            maxRows={20}
            classNames={MONOSPACE}
            value={json}
            onChange={(event) => setJson(event.currentTarget.value)}
          />
        )}
        {fields.length === 0 && json === undefined && (
          <Text size="sm" c="dimmed">
            Its schema names no arguments.
          </Text>
        )}
        <Submit label={verb} mutation={call}>
          <Switch
            mr="auto"
            label="Edit as JSON"
            checked={json !== undefined}
            onChange={(event) => switchEditor.mutate(event.currentTarget.checked)}
          />
        </Submit>
      </Form>
      <div aria-live="polite">{call.data && <CallResult {...call.data} />}</div>
    </Stack>
  );
}
