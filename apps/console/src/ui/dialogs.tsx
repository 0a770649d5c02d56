import { Drawer, Modal, Stack, type ModalProps } from '@mantine/core';
import { useModals } from '@mantine/modals';
import { useEffect, useState, type ReactNode } from 'react';

interface Props {
  title: string;
  onClose: () => void;
  children: ReactNode;
}

/** Mantine restores focus only when `opened` becomes false, but these dialogs close by unmounting. */
function useFocusReturnOnUnmount(): void {
  const [previousFocus] = useState(document.activeElement as HTMLElement | null);
  useEffect(() => () => previousFocus?.focus({ preventScroll: true }), [previousFocus]);
}

/** A drawer that is open while it is mounted. */
export function Sheet({ children, ...props }: Props): ReactNode {
  const isConfirming = useModals().modals.length > 0;
  useFocusReturnOnUnmount();
  return (
    <Drawer opened closeOnEscape={!isConfirming} {...props}>
      <Stack>{children}</Stack>
    </Drawer>
  );
}

/** A modal that is open while it is mounted. A click outside does not close it, so form input is not lost. */
export function Dialog(props: Props & Pick<ModalProps, 'size' | 'closeOnEscape'>): ReactNode {
  useFocusReturnOnUnmount();
  return <Modal opened size="lg" closeOnClickOutside={false} {...props} />;
}
