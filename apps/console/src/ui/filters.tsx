import { Select, TextInput, type SelectProps, type TextInputProps } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { IconSearch } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { useUrlState } from './use-url-state.ts';

export const DEBOUNCE_MS = 200;

interface Filter {
  /** The URL query parameter that stores the value. */
  name: string;
  label: string;
}

interface SearchProps extends Filter {
  /** A URL query parameter to remove when the text changes. */
  clears?: string;
}

export function SearchFilter({ name, label, clears, ...props }: SearchProps & TextInputProps): ReactNode {
  const url = useUrlState();
  const [inputText, setInputText] = useState<string>();
  const apply = useDebouncedCallback((text: string) => {
    url.filter({ [name]: text, ...(clears && { [clears]: null }) });
    setInputText(undefined);
  }, DEBOUNCE_MS);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={16} />}
      flex="1 1 220px"
      value={inputText ?? url.get(name) ?? ''}
      onChange={({ currentTarget: { value } }) => {
        setInputText(value);
        apply(value);
      }}
      {...props}
    />
  );
}

export function SelectFilter({ name, label, ...props }: Filter & SelectProps): ReactNode {
  const url = useUrlState();
  return (
    <Select
      aria-label={label}
      placeholder={label}
      clearable
      w={180}
      limit={100}
      value={url.get(name) ?? null}
      onChange={(value) => url.filter({ [name]: value })}
      {...props}
    />
  );
}
