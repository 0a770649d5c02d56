export { EncryptionService } from './encryption.service.ts';
export { listUrlSecrets, maskUrl } from './url-masking.ts';
