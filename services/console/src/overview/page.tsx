import type { ReactNode } from 'react';
import { Redirect } from 'wouter';

export function OverviewPage(): ReactNode {
  return <Redirect to="/runs" replace />;
}
