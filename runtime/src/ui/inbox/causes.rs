//! Recent refusals, each with what usually lies behind it.

use maud::{Markup, html};

use crate::Lang;
use crate::html::moment;
use crate::inbox::{Cause, Refused};

pub(super) fn draw(lang: Lang, refusals: &[Refused]) -> Markup {
    let headings @ [_, provider, count, last] = lang.pick(
        ["Cause", "Provider", "Count", "Last"],
        ["Causa", "Provedor", "Vezes", "Última"],
    );
    html! {
        section.card id="refusals" {
            header {
                h2 { (lang.pick("Refused requests", "Requisições recusadas")) }
                small { (lang.pick("Last 24 hours, in this process", "Últimas 24 horas, neste processo")) }
            }
            table {
                thead { tr { @for heading in headings { th { (heading) } } } }
                tbody {
                    @for refused in refusals {
                        @let (name, advice) = explain(lang, refused.cause);
                        tr {
                            td.wide { strong { (name) } small { (advice) } }
                            td data-label=(provider) { (refused.provider) }
                            td data-label=(count) { (refused.count) }
                            td data-label=(last) { (moment(refused.last)) }
                        }
                    }
                }
            }
        }
    }
}

fn explain(lang: Lang, cause: Cause) -> (&'static str, &'static str) {
    match cause {
        Cause::NoSecret => lang.pick(
            ("No secret", "Save the provider's secret on the connections screen."),
            ("Sem segredo", "Salve o segredo do provedor na tela de conexões."),
        ),
        Cause::UnusableSecret => lang.pick(
            ("Unusable secret", "It is not in this provider's form. Save it again."),
            ("Segredo inválido", "Não está no formato deste provedor. Salve-o de novo."),
        ),
        Cause::MissingHeader => lang.pick(
            ("No signature", "The provider has no secret set, a proxy drops headers, or someone else sent it."),
            ("Sem assinatura", "O provedor está sem segredo, um proxy tira cabeçalhos, ou outra pessoa enviou."),
        ),
        Cause::Stale => lang.pick(
            ("Stale signature", "Its time is over five minutes from ours. Check this server's clock."),
            ("Assinatura vencida", "O horário difere do nosso em mais de cinco minutos. Confira o relógio do servidor."),
        ),
        Cause::Mismatch => lang.pick(
            ("Wrong signature", "The saved secret is not the provider's (test or live?), or a proxy changed the body."),
            ("Assinatura errada", "O segredo salvo não é o do provedor (teste ou produção?), ou um proxy alterou o corpo."),
        ),
        Cause::Handshake => lang.pick(
            ("Failed handshake", "Paste the verify token from the connections screen."),
            ("Verificação recusada", "Cole o token de verificação da tela de conexões."),
        ),
        Cause::TooLarge => lang.pick(
            ("Too large", "The body is over the provider's limit."),
            ("Grande demais", "O corpo passa do limite do provedor."),
        ),
        Cause::CutShort => lang.pick(
            ("Cut short", "The body stopped arriving."),
            ("Incompleta", "O corpo parou de chegar."),
        ),
        Cause::Unreadable => lang.pick(
            ("Unreadable", "The signature is good, but the body is not what this provider sends."),
            ("Ilegível", "A assinatura confere, mas o corpo não é o que este provedor envia."),
        ),
        Cause::NoId => lang.pick(
            ("No event id", "The signature is good, but a repeat could not be recognised."),
            ("Sem id do evento", "A assinatura confere, mas não daria para reconhecer uma repetição."),
        ),
        Cause::Busy => lang.pick(
            ("Busy", "Too many large bodies were arriving at once."),
            ("Ocupado", "Corpos grandes demais chegavam ao mesmo tempo."),
        ),
        Cause::Storage => lang.pick(
            ("Storage down", "The database did not take it. GitHub does not retry by itself."),
            ("Banco fora do ar", "O banco de dados não o gravou. O GitHub não reenvia sozinho."),
        ),
    }
}
