# Starts the uploaded script. Given: id, size.
#
# The upload is two zips in a row: the trees, and then the script and secrets. A zip is read
# from its end, so opening the file gives the second one.

$uploadDir = "$env:ProgramData/$id"
# Whoever holds the lock is in charge of cleaning up.
$lock = [IO.File]::Open("$uploadDir/lock", 'Open', 'ReadWrite', 'None')
$arrived = [long][IO.FileInfo]::new("$uploadDir/upload").Length
if ($arrived -ne $size) { throw "the upload was cut short: $arrived of $size bytes arrived" }

Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
$upload = [IO.Compression.ZipFile]::OpenRead("$uploadDir/upload")
[IO.Compression.ZipFileExtensions]::ExtractToFile($upload.GetEntry('run.ps1'), "$uploadDir/run.ps1")
$recovering = $false
# Run it as a script block, since an execution policy set by Group Policy could forbid a script file.
. ([scriptblock]::Create([IO.File]::ReadAllText("$uploadDir/run.ps1")))
