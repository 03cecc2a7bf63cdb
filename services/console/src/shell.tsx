import { type ReactNode, useEffect, useRef } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import { AccessPage } from './access/page.tsx';
import { AuditPage } from './audit/page.tsx';
import { BulksPage } from './bulks/list.tsx';
import { BulkPage } from './bulks/page.tsx';
import { ControlPage } from './control/page.tsx';
import { byRole } from './grants.ts';
import { InboxCount, InboxPage } from './inbox/page.tsx';
import { LedgerPage } from './ledger/page.tsx';
import { OverviewPage } from './overview/page.tsx';
import { QueuesPage } from './queues/page.tsx';
import { RunPage } from './run/page.tsx';
import { RunsPage } from './runs/page.tsx';
import { signOut, useCaller, useLimit, useMay } from './session.tsx';
import { useArrival } from './sign-in.tsx';
import { ThemeChoice } from './theme.tsx';
import { Dialogs, onOffersChange } from './ui/dialog.tsx';
import { Empty, Page } from './ui/layout.tsx';
import { Toasts } from './ui/toast.tsx';
import { TIME_ZONE } from './words.ts';
import { WorkflowsPage } from './workflows/list.tsx';
import { WorkflowPage } from './workflows/page.tsx';

const SECTIONS = {
  Overview: OverviewPage,
  Inbox: InboxPage,
  Runs: RunsPage,
  Workflows: WorkflowsPage,
  Ledger: LedgerPage,
  Queues: QueuesPage,
  Control: ControlPage,
  Audit: AuditPage,
  Access: AccessPage,
};

/** The others show what belongs to no workflow. */
const OF_WORKFLOWS = ['Overview', 'Inbox', 'Runs', 'Workflows', 'Ledger', 'Audit'];

const addressOf = (section: string): string => `/${section.toLowerCase()}`;

/** The caller's name, and where it has which role. */
function Who(): ReactNode {
  const { name, role, grants } = useCaller();
  const held = byRole(grants);
  const limit = useLimit()?.join(', ');
  const lines =
    held.length > 1
      ? [name, ...held.map((one) => `${one.role}: ${one.workflows?.join(', ') ?? 'everything'}`)]
      : [name === role ? name : `${name} (${role})`, ...(limit ? [`Only ${limit}`] : [])];
  return (
    <div className="faint">
      {lines.map((line) => (
        <div key={line}>{line}</div>
      ))}
    </div>
  );
}

export function Shell(): ReactNode {
  const [place] = useLocation();
  const limit = useLimit()?.join(', ');
  const sections = limit ? OF_WORKFLOWS : Object.keys(SECTIONS);
  const isAdmin = useMay('admin');
  const main = useRef<HTMLElement>(null);
  // On a new page, the keyboard starts at that page's top.
  useEffect(() => {
    if (place) main.current?.focus();
  }, [place]);
  // A change may take its own button away, and the keyboard would then start again before the menu.
  useEffect(() => {
    const keepFocus = (): void => {
      if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
    };
    return onOffersChange(() => setTimeout(keepFocus));
  }, []);
  useArrival();

  return (
    <div className="shell">
      <aside>
        <Link href="/overview" className="brand">
          <img src="/console/assets/icon.svg" alt="" /> Stepwell
        </Link>
        <nav aria-label="Sections">
          {sections
            .filter((section) => isAdmin || section !== 'Access')
            .map((section) => (
              <Link
                key={section}
                href={addressOf(section)}
                aria-current={place.replace(/^\/bulks/, '/runs').startsWith(addressOf(section)) && 'page'}
              >
                {section} {section === 'Inbox' && <InboxCount />}
              </Link>
            ))}
        </nav>
        <footer>
          <ThemeChoice />
          <Who />
          <div className="faint">Times in {TIME_ZONE}</div>
          <button type="button" onClick={signOut}>
            Sign out
          </button>
        </footer>
      </aside>
      <main ref={main} tabIndex={-1} key={place}>
        <Dialogs>
          <Switch>
            {Object.entries(SECTIONS).map(([section, Section]) => (
              <Route key={section} path={addressOf(section)}>
                {sections.includes(section) ? (
                  <Section />
                ) : (
                  <Page title={section}>
                    <Empty>This page belongs to no workflow, and you are limited to the workflows {limit}.</Empty>
                  </Page>
                )}
              </Route>
            ))}
            <Route path="/runs/:id" component={RunPage} />
            <Route path="/bulks" component={BulksPage} />
            <Route path="/bulks/:id" component={BulkPage} />
            <Route path="/workflows/:name" component={WorkflowPage} />
            <Route path="/">
              <Redirect to="/overview" replace />
            </Route>
            <Route>
              <Page title="Not found">
                <Empty>The console has no such page.</Empty>
              </Page>
            </Route>
          </Switch>
        </Dialogs>
      </main>
      <Toasts />
    </div>
  );
}
