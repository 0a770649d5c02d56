import { useState } from 'react';

export interface Draft<Fields> {
  values: Fields;
  /** The edited fields. Updates send only these, so they cannot overwrite fields that the form does not show. */
  changes: Fields;
  set: (changes: Partial<Fields>) => void;
}

export function useDraft<Fields extends object>(stored: Fields | undefined, initial: Fields): Draft<Fields> {
  const [changes, setChanges] = useState(initial);
  return {
    values: { ...stored, ...changes },
    changes,
    set: (update) => setChanges((previous) => ({ ...previous, ...update })),
  };
}
