import { Text } from '@mantine/core';
import { modals } from '@mantine/modals';

interface ConfirmOptions {
  title: string;
  consequence: string;
  verb: string;
  onConfirm: () => void;
}

/** Opens a confirmation dialog for a destructive action. */
export function confirmAction({ title, consequence, verb, onConfirm }: ConfirmOptions): void {
  modals.openConfirmModal({
    title,
    children: <Text size="sm">{consequence}</Text>,
    labels: { confirm: verb, cancel: 'Cancel' },
    confirmProps: { color: 'red' },
    zIndex: 300,
    onConfirm,
  });
}
