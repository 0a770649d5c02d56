import { Button, Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { ErrorNotice } from './error-notice.tsx';

export function Form({ onSubmit, children }: { onSubmit: () => void; children: ReactNode }): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      <Stack>{children}</Stack>
    </form>
  );
}

interface SubmitProps {
  label: string;
  mutation?: { isPending: boolean; error: Error | null };
  disabled?: boolean;
  /** Other buttons. */
  children?: ReactNode;
}

/** A form's footer: the error of `mutation`, and the submit button. */
export function Submit({ label, mutation, disabled, children }: SubmitProps): ReactNode {
  return (
    <Stack className="form-end">
      <ErrorNotice error={mutation?.error} />
      <Group justify="flex-end" gap="xs">
        {children}
        <Button type="submit" loading={mutation?.isPending} disabled={disabled}>
          {label}
        </Button>
      </Group>
    </Stack>
  );
}
