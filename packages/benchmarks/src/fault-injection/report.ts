import type { Finding } from './finding.ts';

function printFinding({ fault, observed, failedChecks }: Finding): void {
  console.log(`| ${fault} | ${observed} | ${failedChecks.length > 0 ? `**No**: ${failedChecks.join('; ')}` : 'Yes'} |`);
  if (failedChecks.length > 0) process.exitCode = 1;
}

export async function reportFindings(name: string, findings: AsyncIterable<Finding>): Promise<void> {
  try {
    for await (const found of findings) printFinding(found);
  } catch (error) {
    console.error(error);
    printFinding({ fault: name, observed: 'an error, printed above', failedChecks: ['the drill runs to its end'] });
  }
}
