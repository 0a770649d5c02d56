import '@fontsource-variable/inter/wght.css';
import '@mantine/core/styles.css';
import '@mantine/charts/styles.css';
import '@mantine/notifications/styles.css';
import './shell/console.css';
import { MantineProvider } from '@mantine/core';
import { ModalsProvider } from '@mantine/modals';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { queryClient } from './api/query-client.ts';
import { RequireSession } from './session/require-session.tsx';
import { Shell } from './shell/shell.tsx';
import { resolveCssVariables, theme } from './shell/theme.ts';
import { completeOAuthFlow } from './sso/complete-flow.ts';

const nonce = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')?.nonce ?? '';
// The dialogs' scroll lock injects a style element and reads its CSP nonce from `__webpack_nonce__`.
Object.assign(globalThis, { __webpack_nonce__: nonce });

await completeOAuthFlow();

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <MantineProvider
      theme={theme}
      cssVariablesResolver={resolveCssVariables}
      defaultColorScheme="auto"
      getStyleNonce={() => nonce}
    >
      <QueryClientProvider client={queryClient}>
        <Router base="/ui">
          <Notifications />
          <RequireSession>
            <ModalsProvider>
              <Shell />
            </ModalsProvider>
          </RequireSession>
        </Router>
      </QueryClientProvider>
    </MantineProvider>
  </StrictMode>,
);
