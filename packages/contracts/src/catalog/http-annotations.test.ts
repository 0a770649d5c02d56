import { expect, test } from 'vitest';
import { getHttpAnnotations } from './http-annotations.ts';

test.each([
  ['/auth.revoke', 'auth_revoke'],
  ['/apps.uninstall', undefined],
  ['/auth.revoke', 'getAuthRevoke'],
  ['/views.open', 'views_open'],
  ['/files.remote.share', 'files_remote_share'],
  ['/workflows.updateStep', undefined],
  ['/user/logout', 'logoutUser'],
  ['/sign-out', undefined],
  ['/users/{id}/delete', 'get_users_id_delete'],
  ['/delete/{id}', undefined],
  ['/jobs/{id}:cancel', undefined],
  ['/users/{id}', 'deleteUser'],
  ['/password', 'setPassword'],
  ['/reset-password', undefined],
])('GET %s (%s) is not read-only', (path, operationId) => {
  expect(getHttpAnnotations('GET', path, operationId).readOnlyHint).toBe(false);
});

test.each([
  ['/auth.test', 'auth_test'],
  ['/conversations.history', undefined],
  ['/admin.apps.approved.list', 'admin_apps_approved_list'],
  ['/pulls/{number}/merge', 'pulls/check-if-merged'],
  ['/repos/{repo}/archive/{ref}', 'repoGetArchive'],
  ['/repos/{repo}/installation', 'apps/get-repo-installation'],
  ['/issues/open', 'openIssues'],
  ['/updates', undefined],
  ['/update-history', undefined],
  ['/upload/{id}', 'getUpload'],
  ['/deleted-items', 'deletedItems'],
  ['/archive.json', undefined],
  ['/post/{id}', 'postById'],
  ['/run/{id}/status', 'runStatus'],
])('GET %s (%s) is read-only', (path, operationId) => {
  expect(getHttpAnnotations('GET', path, operationId).readOnlyHint).toBe(true);
});

test.each([
  ['/purgeLogs', 'purgeLogs'],
  ['/cache/clear', 'clear_cache_cache_clear_get'],
  ['/jobs/stop', undefined],
  ['/users/deleteUser', 'get_users_deleteUser'],
  ['/users/delete/{id}', 'get_users_delete_id'],
  ['/resetHistory', undefined],
  ['/setStatus', 'setStatus'],
  ['/#Action=TerminateInstances', 'GET_TerminateInstances'],
])('GET %s with the generated or verb-first id %s is not read-only', (path, operationId) => {
  expect(getHttpAnnotations('GET', path, operationId).readOnlyHint).toBe(false);
});
