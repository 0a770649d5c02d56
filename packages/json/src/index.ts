export { copyString } from './copy-string.ts';
export {
  countLargeNumbers,
  isExactNumber,
  isJsonObject,
  parseJson,
  toPlainNumbers,
  type JsonObject,
} from './exact-json.ts';
export { exceedsDepth, hasUnmatchedBracket, measureJson, splitArrayText } from './scan.ts';
