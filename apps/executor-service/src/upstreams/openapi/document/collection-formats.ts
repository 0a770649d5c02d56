import { isJsonObject, type JsonObject } from '@toolgate/json';

/** On the `items` of a form field: the style of its array. */
export const ITEM_STYLE = 'x-toolgate-style';

const STYLES = new Map<unknown, string>([
  ['ssv', 'spaceDelimited'],
  ['pipes', 'pipeDelimited'],
  ['tsv', 'tabDelimited'],
]);

function listValues(container: unknown): JsonObject[] {
  return typeof container === 'object' && container !== null ? Object.values(container).filter(isJsonObject) : [];
}

/** Marks the parameters of a Swagger 2 document in place, since the upgrader drops formats that OpenAPI 3 lacks. */
export function preserveCollectionFormats(document: JsonObject): void {
  const pathItems = listValues(document.paths);
  const owners = [document, ...pathItems, ...pathItems.flatMap(listValues)];
  for (const parameter of owners.flatMap(({ parameters }) => listValues(parameters))) {
    const style = STYLES.get(parameter.collectionFormat);
    if (!style) continue;
    if (parameter.in === 'formData') parameter.items = { ...(parameter.items as object), [ITEM_STYLE]: style };
    else Object.assign(parameter, { style, explode: false });
  }
}
