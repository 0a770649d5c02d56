import { Anchor, EmptyState, Paper, Table, Text, VisuallyHidden } from '@mantine/core';
import type { Icon } from '@tabler/icons-react';
import type { MouseEvent, ReactNode } from 'react';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** In pixels. The columns without one share the rest. */
  width?: number;
  align?: 'right';
  hideTitle?: boolean;
}

export interface EmptyProps {
  icon: Icon;
  title: string;
  description?: ReactNode;
  action?: ReactNode;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  rowKey: (row: Row) => string;
  columns: (Column<Row> | false)[];
  empty: EmptyProps;
  /** Called when the row is clicked. Keyboard access requires a `RowTitle` in one of its cells. */
  onOpen?: (row: Row) => void;
  /** Omits the border, for use inside a panel or drawer. */
  borderless?: boolean;
}

const FLEXIBLE_COLUMN_WIDTH = 160;

export function Empty({ icon: EmptyIcon, title, description, action }: EmptyProps): ReactNode {
  return (
    <EmptyState py="xl" px="md" size="sm" variant="light" icon={<EmptyIcon />} title={title} description={description}>
      {action && <EmptyState.Actions>{action}</EmptyState.Actions>}
    </EmptyState>
  );
}

/** Excludes clicks on controls, and clicks in portals, which React also bubbles to the row. */
function isRowClick({ target, currentTarget }: MouseEvent): boolean {
  const element = target as Element;
  return currentTarget.contains(element) && !element.closest('a, input, button:not([data-opens-row])');
}

export function DataTable<Row>({ label, rows, rowKey, columns, empty, onOpen, borderless }: Props<Row>): ReactNode {
  const visibleColumns = columns.filter((column) => column !== false);
  const minWidth = visibleColumns.reduce((sum, { width = FLEXIBLE_COLUMN_WIDTH }) => sum + width, 0);
  return (
    <Paper withBorder={!borderless} style={{ overflowX: 'auto' }}>
      {rows.length === 0 ? (
        <Empty {...empty} />
      ) : (
        <Table
          className="data-table"
          aria-label={label}
          miw={minWidth}
          highlightOnHover={onOpen !== undefined}
          horizontalSpacing={borderless ? 6 : 'md'}
          verticalSpacing={borderless ? 6 : 'xs'}
        >
          <Table.Thead>
            <Table.Tr>
              {visibleColumns.map(({ title, width, align, hideTitle }) => (
                <Table.Th key={title} w={width} ta={align}>
                  {hideTitle ? <VisuallyHidden>{title}</VisuallyHidden> : title}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row) => (
              <Table.Tr
                key={rowKey(row)}
                data-opens={onOpen && true}
                onClick={(event) => isRowClick(event) && onOpen?.(row)}
              >
                {visibleColumns.map(({ title, cell, align }) => (
                  <Table.Td key={title} ta={align} data-align={align}>
                    {cell(row)}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      )}
    </Paper>
  );
}

/** A focusable button whose click event bubbles to the row's `onOpen` handler. */
export function RowTitle({ name, detail }: { name: string; detail?: ReactNode }): ReactNode {
  return (
    <>
      <Anchor
        component="button"
        type="button"
        data-opens-row
        size="sm"
        fw={550}
        c="inherit"
        maw="100%"
        display="block"
        truncate
      >
        {name.trim() || '(blank)'}
      </Anchor>
      <Detail>{detail}</Detail>
    </>
  );
}

export function Detail({ children }: { children: ReactNode }): ReactNode {
  if (!children) return null;
  return (
    <Text size="xs" c="dimmed" truncate>
      {children}
    </Text>
  );
}
