module Shop.Basket

type Shape =
    | Circle of radius: float
    | Square of side: float

    member shape.Area =
        match shape with
        | Circle radius -> 3.0 * radius * radius
        | Square side -> side * side

type Line = { Item: string; Count: int }

let (|Even|Odd|) n = if n % 2 = 0 then Even else Odd

let (+++) a b = a + b + 1

let ``count the lines`` (lines: Line list) = lines.Length

let pair<'T> (value: 'T) = value, value

let scale factor items = List.map (fun item -> item * factor + 1) items

let numbers limit = seq { for i in 1..limit do yield i * i }

let fetch (id: int) =
    task {
        do! System.Threading.Tasks.Task.Delay 1
        return id + 1
    }

[<EntryPoint>]
let main arguments =
    let n = arguments.Length
    let parity = match n with Even -> 0 | Odd -> 1
    let lines = [ { Item = fst (pair "hat"); Count = snd (pair n) } ]
    let total = List.sum (scale n [ 1; 2 ]) +++ Seq.sum (numbers n) + ``count the lines`` lines
    System.Console.WriteLine(total + parity + int (Circle 1.0).Area + (fetch n).Result)
    0
