/// FParsec calls back into F#, while tasks and an async workflow wait for the result.
module Calc.Program

open System
open System.Runtime.CompilerServices
open System.Threading.Tasks
open FParsec

type Expr =
    | Number of value: float
    | Sum of left: Expr * right: Expr

type Setting = { Name: string; Digits: int option }

[<MethodImpl(MethodImplOptions.NoInlining)>]
let park () =
    Console.WriteLine Environment.StackTrace
    Console.WriteLine "ready"
    Console.In.ReadLine() |> ignore
    Console.WriteLine "resumed"

[<MethodImpl(MethodImplOptions.NoInlining)>]
let combine (setting: Setting) (scale: int) (terms: Expr list) =
    let count = terms.Length
    let mutable total = count * scale
    let names = Map [ setting.Name, count ]
    park () // CALLBACK
    total <- total + names.Count + setting.Name.Length + scale
    List.fold (fun left right -> Sum(left, right)) (Number(float total)) terms

let rec evaluate expr =
    match expr with
    | Number value -> value
    | Sum(left, right) -> evaluate left + evaluate right

let parser setting scale =
    sepBy1 (pfloat |>> Number) (pchar '+') |>> fun terms ->
        let tree = combine setting scale terms
        evaluate tree // CLOSURE

let double (answer: Task<float>) =
    task {
        let factor = 2.0
        let! value = answer // INNER
        return value * factor // RESUMED
    }

let announce (answer: Task<float>) (label: string) =
    task {
        do! Task.CompletedTask
        let! doubled = double answer // OUTER
        Console.WriteLine(label + string doubled)
    }

let archive (answer: Task<float>) =
    async {
        let! value = Async.AwaitTask answer
        Console.WriteLine value
    }

let race (answer: Task<float>) =
    task {
        let never = TaskCompletionSource<float>()
        let! first = Task.WhenAny(never.Task, answer.ContinueWith(fun (t: Task<float>) -> t.Result)) // RACE
        Console.WriteLine first.Result
    }

[<EntryPoint>]
let main _ =
    let answers = Array.init 3 (fun _ -> TaskCompletionSource<float>())
    let waiting: Task[] =
        [| announce answers[0].Task "twice: "
           Async.StartImmediateAsTask(archive answers[1].Task)
           race answers[2].Task |]
    match run (parser { Name = "sum"; Digits = Some 2 } 10) "1.5+2+4" with
    | Success(value, _, _) -> for answer in answers do answer.SetResult value
    | Failure(message, _, _) -> failwith message
    Task.WaitAll waiting
    0
