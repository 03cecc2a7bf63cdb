import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { queries } from './api.ts';
import { SignedIn } from './session.tsx';
import { Shell } from './shell.tsx';
import { applyTheme } from './theme.tsx';
import { Outage } from './ui/layout.tsx';

applyTheme();
createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <Router base="/console">
      <Outage />
      <SignedIn>
        <Shell />
      </SignedIn>
    </Router>
  </QueryClientProvider>,
);
