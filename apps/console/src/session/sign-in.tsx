import { Alert, Button, Center, Code, Paper, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { http } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import logo from '../ui/logo.svg';
import { SingleSignOn } from '../sso/single-sign-on.tsx';
import { Form } from '../ui/form.tsx';
import { signIn, getSignOutReason } from '../api/stored-key.ts';

async function verifyKey(key: string): Promise<string> {
  if (!/^[\x20-\x7e]+$/.test(key)) throw new Error('A key can contain only printable ASCII characters.');
  await http.GET('/key/whoami', { headers: { authorization: `Bearer ${key}` } });
  return key;
}

function KeySignIn(): ReactNode {
  const [key, setKey] = useState('');
  const attempt = useMutation({ ...INLINE_ERROR, mutationFn: verifyKey, onSuccess: signIn });
  return (
    <Form onSubmit={() => attempt.mutate(key.trim())}>
      <PasswordInput
        label="Key"
        placeholder="sk-…"
        autoComplete="current-password"
        autoFocus
        required
        withAsterisk={false}
        value={key}
        onChange={(event) => setKey(event.currentTarget.value)}
        error={attempt.error?.message}
      />
      <Button type="submit" loading={attempt.isPending}>
        Sign in
      </Button>
    </Form>
  );
}

export function SignIn(): ReactNode {
  const reason = getSignOutReason();
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper withBorder p="xl" w={420}>
        <Stack gap="lg">
          <Stack gap="xs" align="center">
            <img src={logo} alt="" width={44} height={44} />
            <Title order={1}>Sign in to Toolgate</Title>
          </Stack>
          {reason && (
            <Alert color="yellow" title="You were signed out">
              {reason}
            </Alert>
          )}
          <SingleSignOn />
          <KeySignIn />
          <Text size="xs" c="dimmed">
            The master key is <Code>LITELLM_MASTER_KEY</Code>, or the one that <Code>toolgate serve</Code> printed. Any
            other key shows only its own tools and activity. The key is kept until this tab closes.
          </Text>
        </Stack>
      </Paper>
    </Center>
  );
}
