//! The last step of every command that plans.

use anyhow::Result;

use crate::app::App;
use crate::cli::Output;
use crate::error::refuse;
use crate::install::Remarks;
use crate::lang::tr;
use crate::plan::{self, Access, Plan, report};
use crate::terminal;

impl Output {
    pub fn access(&self) -> Access {
        if self.dry_run || self.diff {
            Access::DryRun
        } else {
            Access::Write
        }
    }

    /// Applies the plan unless this is a dry run, and shows it.
    pub fn finish(&self, app: App, remarks: &Remarks) -> Result<()> {
        let plan = app.files.finish()?;
        if self.access() == Access::Write {
            plan::apply(&plan, app.hold.as_ref())?;
        }
        // A slow reader of the output must not keep other commands waiting.
        drop(app.hold);
        self.show(&plan, remarks)
    }

    pub fn show(&self, plan: &Plan, remarks: &Remarks) -> Result<()> {
        let is_dry_run = self.access() == Access::DryRun;
        if self.diff {
            terminal::print(&report::diff(plan))?;
        } else if self.json {
            terminal::print(&report::json(plan, is_dry_run))?;
        } else if plan.changes.is_empty() {
            terminal::say(&tr!("nothing to do", "nada a fazer"))?;
        } else {
            terminal::print(&report::list(plan))?;
        }
        for warning in &remarks.warnings {
            terminal::warn(warning);
        }
        let closing = match is_dry_run {
            true if self.diff || self.json => Vec::new(),
            true => vec![tr!(
                "--dry-run: nothing was written",
                "--dry-run: nada foi escrito"
            )],
            false => remarks.next.clone(),
        };
        for paragraph in closing {
            let paragraph = format!("\n{}", paragraph.trim_end());
            if self.json {
                terminal::aside(&paragraph);
            } else {
                terminal::say(&paragraph)?;
            }
        }
        let conflicts: Vec<&str> = remarks
            .conflicts
            .iter()
            .map(|(path, _)| path.as_str())
            .collect();
        if conflicts.is_empty() {
            return Ok(());
        }
        Err(refuse(
            tr!(
                "your edits conflict with the new version of {}",
                "as suas edições conflitam com a nova versão de {}",
                conflicts.join(", ")
            ),
            if is_dry_run {
                tr!(
                    "a real run keeps both sides, between conflict markers",
                    "uma execução real mantém os dois lados, entre marcadores de conflito"
                )
            } else {
                tr!(
                    "choose between the lines from `<<<<<<< yours` to `>>>>>>> trilha`; the rest is updated",
                    "escolha entre as linhas de `<<<<<<< yours` a `>>>>>>> trilha`; o resto foi atualizado"
                )
            },
        ))
    }
}
